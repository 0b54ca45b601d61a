import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * A Hearts bot. It plays legally as it is; make play better.
 * A card is text such as "QS", "TH" or "2C". What you print goes to your log.
 */
public class Bot {
    static final Comparator<String> BY_RANK = Comparator.comparingInt(Arena::rank);

    /** IMPROVE THIS. Return one card of view.legal. Arena.java lists what else is in the view. */
    static String play(Arena.View view) {
        return Collections.min(view.legal, BY_RANK);
    }

    /** Return three cards of view.hand. */
    static List<String> pass(Arena.View view) {
        List<String> hand = new ArrayList<>(view.hand);
        hand.sort(BY_RANK.reversed());
        return hand.subList(0, 3);
    }

    public static void main(String[] arguments) throws Exception {
        Arena.run(Bot::play, Bot::pass);
    }
}
