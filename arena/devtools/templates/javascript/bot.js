// A Hearts bot. It plays legally as it is; make `play` better.
// A card is text such as "QS", "TH" or "2C". Log with console.error.

const rank = (card) => "23456789TJQKA".indexOf(card[0]) + 2;
const lowToHigh = (cards) => [...cards].sort((a, b) => rank(a) - rank(b));

// IMPROVE THIS. Return one card of view.legal.
// Also in the view: hand, trick (the cards on the table), leader, tricks, points, totals, passed,
// received and hearts_broken.
function play(view) {
  return lowToHigh(view.legal)[0];
}

// Return three cards of view.hand.
function pass(view) {
  return lowToHigh(view.hand).slice(-3);
}

// The rest speaks arena's protocol.
require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (message.id === undefined) return;
    const reply = { id: message.id };
    if (message.type === "play") reply.card = play(message);
    if (message.type === "pass") reply.cards = pass(message);
    console.log(JSON.stringify(reply));
  });
