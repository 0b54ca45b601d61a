// Speaks arena's protocol, and calls play() and pass(). There is no need to change it.
#pragma once
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <vector>

using Card = std::string;
using Cards = std::vector<Card>;

// 2 to 14: jack 11, queen 12, king 13, ace 14.
inline int rank(const Card &card) { return int(std::string("23456789TJQKA").find(card[0])) + 2; }
// 'C', 'D', 'H' or 'S'.
inline char suit(const Card &card) { return card[1]; }

// Seeded afresh for each game.
inline std::mt19937 rng;

struct Trick {
    int leader, winner;
    Cards cards;  // in the order played
};

// A pass has only seat, deal, hand and totals.
struct View {
    int seat, deal, leader;
    bool hearts_broken;
    Cards hand, legal, trick, passed, received;
    std::vector<Trick> tricks;        // the finished ones
    std::vector<int> points, totals;  // by seat: in this deal, and before it
};

Card play(const View &view);
Cards pass(const View &view);

// The rest reads JSON, and trusts arena to write it well.
namespace arena {

struct Json {
    std::string text;         // of a string, number or word, with any escapes left in
    std::vector<Json> items;  // of a list; of an object, its keys and values in turn

    const Json &operator[](const char *key) const {
        static const Json nothing{};
        for (size_t i = 0; i + 1 < items.size(); i += 2)
            if (items[i].text == key) return items[i + 1];
        return nothing;
    }
    int number() const { return std::atoi(text.c_str()); }
    Cards cards() const {
        Cards found;
        for (const Json &item : items) found.push_back(item.text);
        return found;
    }
};

inline Json parse(const std::string &line, size_t &at) {
    Json value;
    const size_t start = at++;
    if (line[start] == '[' || line[start] == '{') {
        while (at = line.find_first_not_of(" ,:", at), line[at] != ']' && line[at] != '}')
            value.items.push_back(parse(line, at));
        at++;
    } else if (line[start] == '"') {
        while (line[at] != '"') at += line[at] == '\\' ? 2 : 1;
        value.text = line.substr(start + 1, at++ - start - 1);
    } else {
        at = line.find_first_of(" ,]}", at);
        value.text = line.substr(start, at - start);
    }
    return value;
}

inline View view_of(const Json &m) {
    View view{m["seat"].number(), m["deal"].number(), m["leader"].number(),
              m["hearts_broken"].text == "true", m["hand"].cards(), m["legal"].cards(),
              m["trick"].cards(), m["passed"].cards(), m["received"].cards(), {}, {}, {}};
    for (const Json &t : m["tricks"].items)
        view.tricks.push_back({t["leader"].number(), t["winner"].number(), t["cards"].cards()});
    for (const Json &each : m["points"].items) view.points.push_back(each.number());
    for (const Json &each : m["totals"].items) view.totals.push_back(each.number());
    return view;
}

}  // namespace arena

// Weak, so that several of your files can include this one. Windows links no weak main().
#ifdef _WIN64
inline int arena_main() __asm__("main");
__attribute__((used)) inline int arena_main() {
#else
__attribute__((weak)) int main() {
#endif
    std::ios::sync_with_stdio(false);
    std::ostream replies(std::cout.rdbuf(std::cerr.rdbuf()));
    for (std::string line; std::getline(std::cin, line);) {
        size_t at = 0;
        const arena::Json message = arena::parse(line, at);
        const std::string &type = message["type"].text, &id = message["id"].text;
        if (type == "game_start") rng.seed(message["seed"].number());
        if (id.empty()) continue;
        std::string reply = "{\"id\":" + id;
        if (type == "play") reply += ",\"card\":\"" + play(arena::view_of(message)) + '"';
        if (type == "pass") {
            std::string cards;
            for (const Card &card : pass(arena::view_of(message)))
                cards += (cards.empty() ? "\"" : ",\"") + card + '"';
            reply += ",\"cards\":[" + cards + ']';
        }
        replies << reply << '}' << std::endl;
    }
    return 0;
}
