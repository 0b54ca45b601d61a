// A Hearts bot. It plays legally as it is; make Play better.
// A card is text such as "QS", "TH" or "2C". What you print goes to your log.

static class Bot
{
    // IMPROVE THIS. Return one card of view.Legal. Arena.cs lists what else is in the view.
    static string Play(View view) => view.Legal.MinBy(Arena.Rank);

    // Return three cards of view.Hand.
    static IEnumerable<string> Pass(View view) => view.Hand.OrderBy(Arena.Rank).TakeLast(3);

    static void Main() => Arena.Run(Play, Pass);
}
