// Layered graph drawing: puts connected cards into ranks, and orders and spaces each rank so that few links cross.
// An item of a rank is a card, or a bend where a link crosses that rank.

// Past this many bends, long links are drawn straight.
const MOST_BENDS = 8000;
const SWEEPS = 6;

/** The cards in an order in which every link points forwards, but those that close a loop. */
function flowOrder(cards) {
  const next = (card) => card.links.filter((link) => link.from === card).map((link) => link.to);
  const isSource = (card) => card.links.every((link) => link.from === card);
  const [seen, finished] = [new Set(), []];
  const stack = [{ pending: [...cards.filter((card) => !isSource(card)).reverse(), ...cards.filter(isSource)] }];
  while (stack.length) {
    const card = stack.at(-1).pending.pop();
    if (!card) finished.push(stack.pop().card);
    else if (!seen.has(card)) {
      seen.add(card);
      stack.push({ card, pending: next(card) });
    }
  }
  return finished.reverse().slice(1);
}

/** Gives the ranks, and each link its `chain` of items. Labels get ranks of their own, so nothing can touch them. */
function ranksOf(cards, links) {
  const order = flowOrder(cards);
  order.forEach((card, at) => Object.assign(card, { at, before: [], after: [] }));
  const span = links.some((link) => link.label) ? 2 : 1;
  const ranksNear = (card, side) =>
    card.links
      .map((link) => (link.from === card ? link.to : link.from))
      .filter((other) => Math.sign(other.at - card.at) === side)
      .map((other) => other.rank);
  for (const card of order) card.rank = Math.max(-span, ...ranksNear(card, -1)) + span;
  for (const card of order.toReversed()) {
    const later = ranksNear(card, 1);
    if (later.length > ranksNear(card, -1).length) card.rank = Math.min(...later) - span;
  }
  const ranks = [];
  const add = (item) => (ranks[item.rank] ??= []).push(item) && item;
  order.forEach(add);
  const bends = links.reduce((sum, link) => sum + Math.abs(link.to.rank - link.from.rank) - 1, 0);
  for (const link of links) {
    link.isBackward = link.from.at > link.to.at;
    const [first, last] = link.isBackward ? [link.to, link.from] : [link.from, link.to];
    link.chain = [first];
    for (
      let rank = first.rank + 1;
      rank < last.rank && (bends <= MOST_BENDS || last.rank - first.rank <= span);
      rank++
    ) {
      const isLabel = link.label && rank === last.rank - 1;
      const size = isLabel ? { width: link.labelWidth, height: 18 } : { width: 0, height: 0 };
      link.chain.push(add({ rank, before: [], after: [], ...size }));
      if (isLabel) link.labelItem = link.chain.at(-1);
    }
    link.chain.push(last);
    link.chain.slice(1).forEach((item, at) => {
      item.before.push(link.chain[at]);
      link.chain[at].after.push(item);
    });
  }
  return untangled(ranks.filter(Boolean));
}

const meanOf = (items, key) => (items.length ? items.reduce((sum, item) => sum + item[key], 0) / items.length : null);

/** Back and forth over the ranks, each time with the side that was just visited. */
function sweep(ranks, visit) {
  for (let turn = 0; turn < SWEEPS; turn++) {
    for (const rank of turn % 2 ? ranks.toReversed() : ranks) visit(rank, turn % 2 ? "after" : "before");
  }
}

/** The barycentre method: each item moves to the mean place of its neighbours. */
function untangled(ranks) {
  const number = (rank) => rank.forEach((item, at) => (item.place = (at + 0.5) / rank.length));
  ranks.forEach(number);
  sweep(ranks, (rank, side) => {
    const wanted = new Map(rank.map((item) => [item, meanOf(item[side], "place") ?? item.place]));
    number(rank.sort((one, other) => wanted.get(one) - wanted.get(other)));
  });
  return ranks;
}

/** Sets each item's `across`: as near to its neighbours as the order and the `size` of the items allow. */
function spaceOut(ranks, size) {
  const settle = (rank, wantedBy) => {
    // Items that would overlap are pooled into a block, which stands at the mean of what they want.
    const blocks = [];
    let offset = 0;
    rank.forEach((item, at) => {
      const above = rank[at - 1];
      if (above) offset += (above[size] + item[size]) / 2 + (above.node && item.node ? 14 : 9);
      item.offset = offset;
      const block = { count: 1, sum: wantedBy(item) - offset };
      while (blocks.length && blocks.at(-1).sum / blocks.at(-1).count > block.sum / block.count) {
        block.sum += blocks.at(-1).sum;
        block.count += blocks.pop().count;
      }
      blocks.push(block);
    });
    const starts = blocks.flatMap(({ count, sum }) => Array(count).fill(sum / count));
    rank.forEach((item, at) => (item.across = starts[at] + item.offset));
  };
  for (const rank of ranks) settle(rank, () => 0);
  // Dead ends do not pull, so that a chain with side branches stays straight.
  const leadsOn = (item) => item.before.length + item.after.length > 1;
  const wantedBy = (item) => {
    const near = [...item.before, ...item.after];
    return meanOf(near.filter(leadsOn), "across") ?? meanOf(near, "across") ?? 0;
  };
  sweep(ranks, (rank) => settle(rank, wantedBy));
}
