// Speaks arena's protocol. There is no need to change it.
using System.Text.Json;

// Cards are in the order played.
record Trick(int Leader, int Winner, string[] Cards);

// What a seat knows. A pass has only Seat, Deal, Hand and Totals.
// Tricks are the finished ones. Points and Totals go by seat: in this deal, and before it.
record View(
    int Seat, int Deal, int Leader, bool HeartsBroken,
    string[] Hand, string[] Legal, string[] Trick, string[] Passed, string[] Received,
    Trick[] Tricks, int[] Points, int[] Totals);

static class Arena
{
    // Seeded afresh for each game.
    public static Random Random = new(0);

    // 2 to 14: jack 11, queen 12, king 13, ace 14.
    public static int Rank(string card) => "23456789TJQKA".IndexOf(card[0]) + 2;

    // 'C', 'D', 'H' or 'S'.
    public static char Suit(string card) => card[1];

    public static void Run(Func<View, string> play, Func<View, IEnumerable<string>> pass)
    {
        var replies = Console.Out;
        Console.SetOut(Console.Error);
        while (Console.ReadLine() is string line)
        {
            using var document = JsonDocument.Parse(line);
            var message = document.RootElement;
            var type = message.GetProperty("type").GetString();
            if (type == "game_start") Random = new(Number(message, "seed"));
            if (!message.TryGetProperty("id", out var id)) continue;
            var choice = type switch
            {
                "play" => $",\"card\":\"{play(ViewOf(message))}\"",
                "pass" => $",\"cards\":[\"{string.Join("\",\"", pass(ViewOf(message)))}\"]",
                _ => "",
            };
            replies.WriteLine($"{{\"id\":{id}{choice}}}");
        }
    }

    static View ViewOf(JsonElement m) => new(
        Number(m, "seat"), Number(m, "deal"), Number(m, "leader"),
        m.TryGetProperty("hearts_broken", out var broken) && broken.GetBoolean(),
        Cards(m, "hand"), Cards(m, "legal"), Cards(m, "trick"), Cards(m, "passed"), Cards(m, "received"),
        List(m, "tricks", t => new Trick(Number(t, "leader"), Number(t, "winner"), Cards(t, "cards"))),
        List(m, "points", each => each.GetInt32()), List(m, "totals", each => each.GetInt32()));

    static int Number(JsonElement owner, string key) =>
        owner.TryGetProperty(key, out var value) ? value.GetInt32() : 0;

    static string[] Cards(JsonElement owner, string key) => List(owner, key, each => each.GetString());

    static T[] List<T>(JsonElement owner, string key, Func<JsonElement, T> read) =>
        owner.TryGetProperty(key, out var list) ? list.EnumerateArray().Select(read).ToArray() : Array.Empty<T>();
}
