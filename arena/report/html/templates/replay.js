// The replay viewer. It knows no rules: replay_data.py says who plays, what is legal and who wins.
// Text from bots reaches the page only as text nodes.

(function viewer() {
  const root = document.getElementById("viewer");
  if (!root) return;
  const { cards, games } = JSON.parse(document.getElementById("replay-data").textContent);
  const find = (selector) => root.querySelector(selector);
  const SEATS = [0, 1, 2, 3];
  const SIDES = ["south", "west", "north", "east"];
  const SUITS = { C: "♣", D: "♦", H: "♥", S: "♠" };

  let game, deal, step, view;

  const lastStep = (number) => game.deals[number].firstCard + 52;
  const clamp = (value, max) => Math.min(Math.max(Math.trunc(value) || 0, 0), max);
  const visible = (seat) => view === null || view === seat;
  const focus = () => root.focus({ preventScroll: true });

  function element(tag, text = "", className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function container(tag, children, className = "") {
    const parent = element(tag, "", className);
    parent.append(...children);
    return parent;
  }

  function cardText(letter, between = "") {
    const [rank, suit] = cards[letter];
    // The variation selector keeps phones from drawing a suit as an emoji.
    return `${rank === "T" ? "10" : rank}${between}${SUITS[suit]}\ufe0e`;
  }

  function card(letter, marked = false, barred = false) {
    const face = element("span", cardText(letter, "\n"), "card");
    face.dataset.card = cards[letter];
    face.classList.toggle("red", "DH".includes(cards[letter][1]));
    face.classList.toggle("marked", marked);
    face.classList.toggle("barred", barred);
    return face;
  }

  function smallCard(letter) {
    const face = card(letter);
    face.classList.add("small");
    face.textContent = cardText(letter);
    return face;
  }

  // A card in a note, as the protocol names it or as the table draws it.
  const CARD_IN_TEXT = /(?<![\p{L}\p{N}_])((?:10|[2-9TJQKA])(?:[CDHS](?![\p{L}\p{N}_])|[♣♦♥♠][\ufe0e\ufe0f]?))/u;

  function withCards(text) {
    return text.split(CARD_IN_TEXT).map((part, index) => {
      if (index % 2 === 0) return part;
      const [rank, suit] = part.replace("10", "T");
      const name = rank + (Object.keys(SUITS).find((each) => SUITS[each] === suit) ?? suit);
      return smallCard(Object.keys(cards).find((letter) => cards[letter] === name));
    });
  }

  function position() {
    const data = game.deals[deal];
    const playedCount = clamp(step - data.firstCard + 1, 52);
    const over = step === lastStep(deal);
    const playing = step >= data.firstCard - 1;
    const tricks = Math.floor(playedCount / 4);
    const trickStart = over ? playedCount : 4 * Math.floor(Math.max(playedCount - 1, 0) / 4);
    const gone = data.cards.slice(0, playedCount);
    const faults = game.faults.filter((fault) => fault.deal - 1 === deal && fault.step === step);
    const mark = game.marks?.find((each) => each.deal - 1 === deal && each.step === step);
    // A lead that is forfeited or marked is in the next trick, while the last one still lies there.
    const leadDue = playedCount % 4 === 0 && (faults.some((f) => f.trick === tricks + 1) || Boolean(mark && playing));
    return {
      data, playedCount, over, trickStart, faults, mark, leadDue,
      trick: leadDue ? tricks + 1 : over ? 0 : Math.ceil(playedCount / 4),
      hands: (playing ? data.held : data.dealt).map((h) => [...h].filter((c) => !gone.includes(c))),
      marked: step === 0 || playedCount ? null : playing ? data.received : data.passed,
      turn: playing && playedCount < 52 ? Number(data.seats[playedCount]) : null,
      winner: playedCount && playedCount % 4 === 0 && !over ? Number(data.winners[tricks - 1]) : null,
      points: over ? data.points : (data.taken[tricks - 1] ?? [0, 0, 0, 0]),
    };
  }

  function forfeited(seat) {
    return game.faults.some(
      (f) => f.seat === seat && (f.deal - 1 < deal || (f.deal - 1 === deal && f.step < step)),
    );
  }

  // A move is the number of cards played before it in its deal, or -1 for the pass.
  function byStandIn(seat, move, number = deal) {
    return game.faults.some(
      (f) => f.seat === seat && (f.deal - 1 < number || (f.deal - 1 === number && f.move <= move)),
    );
  }

  const player = (seat, move) => (byStandIn(seat, move) ? `The stand-in for ${game.names[seat]}` : game.names[seat]);

  // After a moon or under a house rule, what a seat scores differs from what it took.
  function pointsText(at, seat) {
    if (!at.over) return `${at.points[seat]} taken`;
    return `${seat === at.data.moon ? "shot the moon, " : ""}scored ${at.points[seat]}`;
  }

  function drawSeat(at, seat) {
    const side = SIDES[(seat - (view ?? 0) + 4) % 4];
    const box = find(`.seat.${side}`);
    box.classList.toggle("on-turn", seat === at.turn);
    const replaced = forfeited(seat) && byStandIn(seat, 51);
    box.querySelector(".who").replaceChildren(
      element("b", replaced ? "Stand-in" : game.names[seat]),
      `${replaced ? `for ${game.names[seat]}` : `seat ${seat}`} · ${pointsText(at, seat)}`,
    );
    const legal = seat === at.turn ? at.data.legal.split(" ")[at.playedCount] : null;
    box.querySelector(".hand").replaceChildren(
      ...at.hands[seat].map((letter) =>
        visible(seat)
          ? card(letter, Boolean(at.marked?.[seat].includes(letter)), legal?.includes(letter) === false)
          : element("span", "", "card back"),
      ),
    );
    if (seat === at.mark?.seat) {
      for (const face of box.querySelectorAll("[data-card]")) {
        for (const role of ["played", "better"]) {
          face.classList.toggle(role, [...at.mark[role]].some((letter) => cards[letter] === face.dataset.card));
        }
      }
    }
    const move = at.data.seats.indexOf(seat, at.trickStart);
    const shown = move >= 0 && move < at.playedCount ? [card(at.data.cards[move], seat === at.winner)] : [];
    shown[0]?.classList.toggle("stand-in", byStandIn(seat, move));
    find(`.trick .${side}`).replaceChildren(...shown);
  }

  function describeStep(at) {
    const { data, playedCount } = at;
    if (at.over) {
      const moon = data.moon === null ? "" : `${player(data.moon, 51)} shoots the moon. `;
      return `${moon}The ${deal === game.deals.length - 1 ? "game" : "deal"} is over.`;
    }
    if (playedCount) {
      const won = at.leadDue ? `trick ${playedCount / 4} and is to lead` : "the trick";
      const taken = at.winner === null ? "" : ` ${player(at.winner, playedCount - 1)} takes ${won}.`;
      return `${player(Number(data.seats[playedCount - 1]), playedCount - 1)} plays ${cardText(data.cards[playedCount - 1])}.${taken}`;
    }
    const opening = at.turn === null ? "" : ` ${player(at.turn, -1)} leads.`;
    const others = SEATS.filter((seat) => byStandIn(seat, -1)).map((seat) => ` ${player(seat, -1)} chose that seat's.`);
    const passing = `The marked cards go ${data.direction}.${others.join("")}`;
    return ["The cards are dealt.", passing, "The marked cards have arrived."][step] + opening;
  }

  function verdict({ seat, played, better, cost, habit }) {
    const faces = (letters) => [...letters].map(smallCard);
    const chose = `${game.names[seat]} ${played.length > 1 ? "passes" : "now plays"} `;
    return container("p", [chose, ...faces(played), ", but ", ...faces(better), ` is better by ${cost}: ${habit}.`], "note verdict");
  }

  function linkTo(text, place) {
    return container("p", [Object.assign(element("a", text), { href: address(place.deal - 1, place.step) })]);
  }

  function remarks(at) {
    const { faults } = at;
    const notes = at.data.notes.filter(([when, seat]) => when === step && visible(seat));
    return [
      ...faults.flatMap(({ seat, kind, message }) => [
        element("p", `${game.names[seat]} forfeits here (${kind}). A stand-in plays on.`, "bad"),
        ...(message ? [element("pre", message)] : []),
      ]),
      ...(at.mark ? [verdict(at.mark)] : []),
      ...notes.map(([, seat, text]) => container("p", [`${game.names[seat]}: `, ...withCards(text)], "note")),
      ...game.faults.filter((fault) => !faults.includes(fault)).map((fault) => linkTo(`Go to the forfeit of ${game.names[fault.seat]}`, fault)),
      ...(game.marks ?? []).filter((mark) => mark !== at.mark).map((mark) => linkTo(`Go to the marked move in ${mark.where} (${mark.cost})`, mark)),
    ];
  }

  function row(tag, label, values, className = "") {
    const cell = (text) => Object.assign(element(tag, text), { title: text });
    return container("tr", [label, ...values].map(cell), className);
  }

  function footnotes(ended) {
    const forfeits = SEATS.filter(forfeited).map(
      (seat) =>
        `${game.names[seat]} forfeited, so its place is 4 whatever its total` +
        (byStandIn(seat, 51) ? ", which a stand-in finished. The stand-in's cards are grey, and its deals in brackets." : "."),
    );
    const places = game.places.filter((_, seat) => !forfeited(seat));
    const shared = ended && new Set(places).size < places.length;
    return shared ? [...forfeits, "Equal totals share the mean of their places."] : forfeits;
  }

  function drawSheet(at) {
    find("#sheet thead").replaceChildren(row("th", "Deal", game.names));
    const marked = (points, number) =>
      points.map((each, seat) => (forfeited(seat) && byStandIn(seat, 51, number) ? `(${each})` : each));
    find("#sheet tbody").replaceChildren(
      ...game.deals.slice(0, deal).map((earlier, n) => row("td", n + 1, marked(earlier.points, n))),
      row("td", deal + 1, marked(at.points, deal), "current"),
    );
    const totals = at.over ? at.data.after : at.data.before.map((t, seat) => t + at.points[seat]);
    const ended = at.over && deal === game.deals.length - 1;
    find("#sheet tfoot").replaceChildren(
      row("td", "Total", totals, "totals"),
      ...(ended ? [row("td", "Place", game.places, "places")] : []),
    );
    find("#footnotes").textContent = footnotes(ended).join(" ");
    for (const button of root.querySelectorAll("[data-move]")) {
      const stuck = button.dataset.move.startsWith("next") ? ended : !deal && !step;
      // A disabled button would swallow the keys.
      if (stuck && button === document.activeElement) focus();
      button.disabled = stuck;
    }
  }

  // A comparison's two games of this deal, NEW's first. Empty unless the page has both.
  function pairedGames() {
    const other = games.find((each) => each.id === game.deals[deal].paired?.game);
    return other ? [game, other].sort((a, b) => a.id - b.id) : [];
  }

  function describeDivergence({ seat, divergence }) {
    if (!divergence) return ["Both games have the same choices in this deal."];
    const moment = { "-2": "at the start", "-1": "at the pass", 52: "after the last card" }[divergence.move];
    const link = element("a", moment ?? `in trick ${Math.floor(divergence.move / 4) + 1}`);
    link.href = address(deal, divergence.step);
    const whose = divergence.seat === seat ? "." : `, and is that of ${game.names[divergence.seat]}.`;
    return ["The first decision that differs is ", link, whose];
  }

  function choiceAt(divergence, own) {
    const chooser = divergence.standIn ? "a stand-in " : own ? "" : `${game.names[divergence.seat]} `;
    return [`${chooser}${divergence.action} `, ...[...divergence.cards].map(smallCard)];
  }

  function drawDivergence() {
    const pair = pairedGames();
    find("#divergence").hidden = !pair.length;
    if (!pair.length) return;
    find("#divergence p").replaceChildren(...describeDivergence(game.deals[deal].paired));
    root.querySelectorAll("#divergence button").forEach((button, side) => {
      const { names, deals } = pair[side];
      const { seat, divergence, outcome } = deals[deal].paired;
      const choice = container("span", divergence ? choiceAt(divergence, divergence.seat === seat) : []);
      button.replaceChildren(element("b", names[seat]), choice, element("span", outcome, "muted"));
      button.setAttribute("aria-pressed", pair[side] === game);
    });
  }

  function address(number, at, of = game) {
    return `#game=${of.id}&deal=${number + 1}&step=${at}${view === null ? "" : `&seat=${view}`}`;
  }

  function draw() {
    const at = position();
    for (const seat of SEATS) drawSeat(at, seat);
    const pass = at.data.direction === "hold" ? "no pass" : `pass ${at.data.direction}`;
    const trick = at.trick ? ` · trick ${at.trick}` : "";
    find(".trick").classList.toggle("past", at.leadDue);
    find("#where").textContent = `Deal ${deal + 1} of ${game.deals.length} · ${pass}${trick}`;
    find("#what").textContent = describeStep(at);
    find("#remarks").replaceChildren(...remarks(at));
    find("#here").href = address(deal, step);
    find("#copied").value = "";
    find("#link").hidden = true;
    drawDivergence();
    drawSheet(at);
  }

  function open(wanted) {
    game = games.find((each) => each.id === Number(wanted.get("game"))) ?? games[0];
    deal = clamp(Number(wanted.get("deal")) - 1, game.deals.length - 1);
    step = clamp(Number(wanted.get("step")), lastStep(deal));
    view = wanted.has("seat") ? clamp(Number(wanted.get("seat")), 3) : null;
    const listed = [...find("#game").options].filter(({ value }) => Number(value) === game.id);
    const inDeal = listed.filter(({ dataset }) => Number(dataset.deal) === deal + 1);
    (inDeal.find(({ dataset }) => Number(dataset.step) === step) ?? inDeal[0] ?? listed[0]).selected = true;
    find("#view").replaceChildren(
      new Option("all hands", ""),
      ...SEATS.map((seat) => new Option(`what ${game.names[seat]} sees`, seat)),
    );
    find("#view").value = view ?? "";
    draw();
  }

  function openPicked() {
    const [{ value, dataset }] = find("#game").selectedOptions;
    open(new URLSearchParams({ game: value, ...dataset }));
  }

  function go(target) {
    if (target > lastStep(deal) && deal < game.deals.length - 1) [deal, step] = [deal + 1, 0];
    else if (target < 0 && deal > 0) [deal, step] = [deal - 1, lastStep(deal - 1)];
    else step = clamp(target, lastStep(deal));
  }

  function trickEnds() {
    const ends = Array.from({ length: 14 }, (_, n) => game.deals[deal].firstCard - 1 + 4 * n);
    return [-1, 0, ...ends, lastStep(deal), lastStep(deal) + 1];
  }

  const moves = {
    nextCard: () => go(step + 1),
    previousCard: () => go(step - 1),
    nextTrick: () => go(trickEnds().find((end) => end > step)),
    previousTrick: () => go(trickEnds().findLast((end) => end < step)),
    nextDeal: () => go(Infinity),
    previousDeal: () => ([deal, step] = [step ? deal : Math.max(deal - 1, 0), 0]),
    start: () => ([deal, step] = [0, 0]),
    end: () => ([deal, step] = [game.deals.length - 1, lastStep(game.deals.length - 1)]),
  };
  const KEYS = {
    ArrowRight: "nextCard", ArrowLeft: "previousCard", ArrowDown: "nextTrick",
    ArrowUp: "previousTrick", PageDown: "nextDeal", PageUp: "previousDeal", Home: "start", End: "end",
  };

  function act(move) {
    move();
    draw();
    history.replaceState(null, "", address(deal, step));
  }

  function followLink() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    if (!wanted.has("game")) {
      // An address that names no position keeps the one that it was first seen with.
      if (history.state?.position) open(new URLSearchParams(history.state.position.slice(1)));
      else history.replaceState({ position: address(deal, step) }, "");
      return;
    }
    open(wanted);
    if (game.id !== Number(wanted.get("game"))) {
      find("#remarks").prepend(element("p", `This page does not hold that game. This is game ${game.id}.`, "bad"));
    }
    root.scrollIntoView();
    focus();
  }

  async function copyLink(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const link = find("#here").href;
    history.replaceState(null, "", link);
    try {
      await navigator.clipboard.writeText(link);
      find("#copied").value = "Link copied.";
    } catch {
      Object.assign(find("#link"), { value: link, hidden: false }).select();
      find("#copied").value = "The browser would not copy it. Copy it from here:";
    }
  }

  find("#here").addEventListener("click", copyLink);
  root.querySelectorAll("#divergence button").forEach((button, side) => {
    button.addEventListener("click", () => {
      act(() => open(new URLSearchParams(address(deal, step, pairedGames()[side]).slice(1))));
    });
  });
  for (const button of root.querySelectorAll("[data-move]")) {
    button.addEventListener("click", () => act(moves[button.dataset.move]));
  }
  addEventListener("keydown", (event) => {
    const move = moves[KEYS[event.key]];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    // Keys that scroll the page are taken only while the viewer has the focus.
    const { top, bottom } = root.getBoundingClientRect();
    const sideways = /Left|Right/.test(event.key) && top < innerHeight && bottom > 0 && !event.target.closest(".scroll");
    if (!sideways && !root.contains(event.target)) return;
    event.preventDefault();
    if (event.target.matches("select, input")) focus();
    act(move);
  });
  find("#game").addEventListener("change", () => {
    act(openPicked);
    focus();
  });
  find("#view").addEventListener("change", ({ target }) => {
    act(() => (view = target.value === "" ? null : Number(target.value)));
    focus();
  });
  addEventListener("hashchange", followLink);
  // A link to the position that the address already names fires no hashchange.
  addEventListener("click", ({ target, defaultPrevented }) => {
    if (target.hash === location.hash && !defaultPrevented) followLink();
  });

  openPicked();
  if (root.parentElement.matches("main")) focus();
  followLink();
})();
