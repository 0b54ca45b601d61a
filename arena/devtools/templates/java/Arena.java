import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/** Speaks arena's protocol. There is no need to change it. */
@SuppressWarnings("unchecked")
final class Arena {
    /** Seeded afresh for each game. */
    static final Random RANDOM = new Random();

    /** What a seat knows. A pass has only seat, deal, hand and totals. */
    static final class View {
        final int seat, deal;
        final List<String> hand, legal, trick, passed, received;
        /** By seat: in this deal, and before it. */
        final List<Integer> points, totals;
        /** The finished tricks, each with "leader", "cards" and "winner". */
        final List<Map<String, Object>> tricks;
        /** The whole request. */
        final Map<String, Object> message;

        View(Map<String, Object> message) {
            this.message = message;
            seat = (Integer) message.get("seat");
            deal = (Integer) message.get("deal");
            hand = list("hand");
            legal = list("legal");
            trick = list("trick");
            passed = list("passed");
            received = list("received");
            points = list("points");
            totals = list("totals");
            tricks = list("tricks");
        }

        private <T> List<T> list(String key) {
            return (List<T>) message.getOrDefault(key, List.of());
        }
    }

    /** 2 to 14: jack 11, queen 12, king 13, ace 14. */
    static int rank(String card) {
        return "23456789TJQKA".indexOf(card.charAt(0)) + 2;
    }

    /** 'C', 'D', 'H' or 'S'. */
    static char suit(String card) {
        return card.charAt(1);
    }

    static void run(Function<View, String> play, Function<View, List<String>> pass)
            throws IOException {
        PrintStream replies = System.out;
        System.setOut(System.err);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            var message = (Map<String, Object>) new Arena(line).value();
            Object type = message.get("type");
            if (type.equals("game_start")) RANDOM.setSeed((Integer) message.get("seed"));
            if (!message.containsKey("id")) continue;
            var reply = new StringBuilder("{\"id\":").append(message.get("id"));
            if (type.equals("play")) {
                reply.append(",\"card\":\"").append(play.apply(new View(message))).append('"');
            } else if (type.equals("pass")) {
                String cards = String.join("\",\"", pass.apply(new View(message)));
                reply.append(",\"cards\":[\"").append(cards).append("\"]");
            }
            replies.println(reply.append('}'));
            replies.flush();
        }
    }

    // The rest reads JSON, and trusts arena to write it well.
    private final String text;
    private int at;

    private Arena(String text) {
        this.text = text;
    }

    private char peek() {
        while (" ,:".indexOf(text.charAt(at)) >= 0) at++;
        return text.charAt(at);
    }

    private Object value() {
        char first = peek();
        int start = at++;
        if (first == '"') return string();
        if (first == '[') {
            var items = new ArrayList<Object>();
            while (peek() != ']') items.add(value());
            at++;
            return items;
        }
        if (first == '{') {
            var fields = new HashMap<Object, Object>();
            while (peek() != '}') fields.put(value(), value());
            at++;
            return fields;
        }
        while (",]} ".indexOf(text.charAt(at)) < 0) at++;
        if (first == 'n') return null;
        if (first == 't' || first == 'f') return first == 't';
        double number = Double.parseDouble(text.substring(start, at));
        if (number == (int) number) return (int) number;
        return number;
    }

    private String string() {
        var found = new StringBuilder();
        for (char next; (next = text.charAt(at++)) != '"'; found.append(next)) {
            if (next != '\\') continue;
            next = text.charAt(at++);
            int control = "bfnrt".indexOf(next);
            if (control >= 0) next = "\b\f\n\r\t".charAt(control);
            else if (next == 'u') next = (char) Integer.parseInt(text.substring(at, at += 4), 16);
        }
        return found.toString();
    }
}
