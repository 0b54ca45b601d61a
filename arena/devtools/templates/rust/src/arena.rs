//! Speaks arena's protocol. There is no need to change it.
#![allow(dead_code)]

use std::fmt;
use std::io::BufRead;

const RANKS: &str = "23456789TJQKA";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Card {
    /// 2 to 14: jack 11, queen 12, king 13, ace 14.
    pub rank: u8,
    /// 'C', 'D', 'H' or 'S'.
    pub suit: char,
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rank = RANKS.chars().nth(self.rank.wrapping_sub(2).into());
        write!(f, "{}{}", rank.unwrap_or('?'), self.suit)
    }
}

#[derive(Clone, Debug)]
pub struct Trick {
    pub leader: usize,
    pub winner: usize,
    /// In the order played.
    pub cards: Vec<Card>,
}

/// What a seat knows. A pass has only seed, seat, deal, hand and totals.
#[derive(Clone, Debug)]
pub struct View {
    /// For your own randomness in this game.
    pub seed: u64,
    pub seat: usize,
    pub deal: usize,
    pub leader: usize,
    pub hearts_broken: bool,
    pub hand: Vec<Card>,
    pub legal: Vec<Card>,
    pub trick: Vec<Card>,
    pub passed: Vec<Card>,
    pub received: Vec<Card>,
    /// The finished tricks.
    pub tricks: Vec<Trick>,
    /// By seat, in this deal.
    pub points: Vec<i32>,
    /// By seat, before this deal.
    pub totals: Vec<i32>,
}

pub fn run(mut play: impl FnMut(&View) -> Card, mut pass: impl FnMut(&View) -> Vec<Card>) {
    let mut seed = 0;
    for line in std::io::stdin().lock().lines() {
        let line = line.unwrap();
        let message = Json::parse(&line, &mut 0);
        let id = message.get("id").text;
        match message.get("type").text {
            "game_start" => seed = message.get("seed").number(),
            _ if id.is_empty() => {}
            "play" => println!(r#"{{"id":{},"card":"{}"}}"#, id, play(&message.view(seed))),
            "pass" => {
                let cards: Vec<_> = pass(&message.view(seed)).iter().map(Card::to_string).collect();
                println!(r#"{{"id":{},"cards":{:?}}}"#, id, cards);
            }
            _ => println!(r#"{{"id":{}}}"#, id),
        }
    }
}

// The rest reads JSON, and trusts arena to write it well.
struct Json<'a> {
    /// The text of a string, number or word, with any escapes left in.
    text: &'a str,
    /// The items of a list; for an object, its keys and values in turn.
    items: Vec<Json<'a>>,
}

static NOTHING: Json<'static> = Json { text: "", items: Vec::new() };

impl<'a> Json<'a> {
    fn parse(line: &'a str, at: &mut usize) -> Self {
        let (bytes, start) = (line.as_bytes(), *at);
        let mut value = Json { text: "", items: Vec::new() };
        *at += 1;
        match bytes[start] {
            b'[' | b'{' => {
                while !b"]}".contains(&bytes[*at]) {
                    if b" ,:".contains(&bytes[*at]) {
                        *at += 1;
                    } else {
                        value.items.push(Json::parse(line, at));
                    }
                }
                *at += 1;
            }
            b'"' => {
                while bytes[*at] != b'"' {
                    *at += if bytes[*at] == b'\\' { 2 } else { 1 };
                }
                value.text = &line[start + 1..*at];
                *at += 1;
            }
            _ => {
                while !b" ,]}".contains(&bytes[*at]) {
                    *at += 1;
                }
                value.text = &line[start..*at];
            }
        }
        value
    }

    fn get(&self, key: &str) -> &Json<'a> {
        let pair = self.items.chunks(2).find(|pair| pair[0].text == key);
        pair.map_or(&NOTHING, |pair| &pair[1])
    }

    fn number<T: std::str::FromStr + Default>(&self) -> T {
        self.text.parse().unwrap_or_default()
    }

    fn list<T>(&self, key: &str, each: impl Fn(&Self) -> T) -> Vec<T> {
        self.get(key).items.iter().map(each).collect()
    }

    fn card(&self) -> Card {
        let rank = RANKS.find(&self.text[..1]).unwrap() as u8 + 2;
        Card { rank, suit: self.text.as_bytes()[1].into() }
    }

    fn view(&self, seed: u64) -> View {
        View {
            seed,
            seat: self.get("seat").number(),
            deal: self.get("deal").number(),
            leader: self.get("leader").number(),
            hearts_broken: self.get("hearts_broken").text == "true",
            hand: self.list("hand", Json::card),
            legal: self.list("legal", Json::card),
            trick: self.list("trick", Json::card),
            passed: self.list("passed", Json::card),
            received: self.list("received", Json::card),
            tricks: self.list("tricks", |trick| Trick {
                leader: trick.get("leader").number(),
                winner: trick.get("winner").number(),
                cards: trick.list("cards", Json::card),
            }),
            points: self.list("points", Json::number),
            totals: self.list("totals", Json::number),
        }
    }
}
