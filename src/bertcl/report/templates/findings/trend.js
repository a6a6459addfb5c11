// A chart of a topic's share of the reviews over time. Each bar opens its reviews.

import { counted, el, fill, number, percent } from "./dom.js";
import { quotesLink } from "./query.js";
import { about, toneOf } from "./reviews.js";

const NARROWEST_BAR = 24; // Pixels, as WCAG asks of a target. Periods are joined until their bars are this wide.
const SOLID = 20; // A bar of fewer reviews is drawn pale.

/** `change` is a step that was found in it. The bars before that are grey. */
export function trendChart(topic, label, change) {
  const figure = el(`figure.chart.${change?.direction === "better" ? "positive" : toneOf(label)}`);
  const counts = about.trend.periods.map(() => 0);
  const places = new Map();
  for (const { day } of topic.reviews(label).filter((review) => review.day)) {
    if (!places.has(day)) places.set(day, periodOf(day));
    counts[places.get(day)]++;
  }
  let drawn;
  new ResizeObserver(([{ contentRect }]) => {
    const bars = contentRect.width > 0 && joinedPeriods(counts, Math.max(2, contentRect.width / NARROWEST_BAR), change);
    if (!bars || bars.length === drawn) return; // Drawing them again would take the focus from one.
    drawn = bars.length;
    draw(figure, bars, { topic, label, change });
  }).observe(figure);
  return figure;
}

const periodOf = (day) => about.trend.periods.findLastIndex(({ from }) => from <= day);

/** At most `most` runs of periods, laid so that one begins with the change, or else so that the last is whole. */
function joinedPeriods(counts, most, change, length = Math.ceil(counts.length / most)) {
  const offset = (change ? periodOf(change.since) : counts.length) % length;
  const periods = about.trend.periods.map((period, at) => ({ ...period, count: counts[at], at }));
  const runs = Map.groupBy(periods, ({ at }) => Math.floor((at - offset) / length));
  if (runs.size > most) return joinedPeriods(counts, most, change, length + 1);
  const sum = (its, key) => its.reduce((total, period) => total + period[key], 0);
  return [...runs.values()].map((its) => ({
    first: its[0],
    last: its.at(-1),
    length: its.length,
    count: sum(its, "count"),
    size: sum(its, "reviews"),
  }));
}

/** The highest share. A lone complaint among few reviews would flatten the other bars, so it goes off the scale. */
function scaleOf(bars) {
  const filled = bars.filter(({ count }) => count);
  const telling = filled.filter(({ count, size }) => count > 1 || size >= SOLID);
  return Math.max(...(telling.length ? telling : filled).map(({ count, size }) => count / size), 0) || 0.01;
}

function draw(figure, bars, { topic, label, change }) {
  const [scale, length] = [scaleOf(bars), Math.max(...bars.map((bar) => bar.length))];
  const solid = Math.min(SOLID, Math.max(...bars.map(({ size }) => size)));
  const { period } = about.trend;
  const whole = length > 1 ? `the reviews in ${length} ${period}s` : `a ${period}'s reviews`;
  const resting = `From 0 to ${percent(scale)} of ${whole}`;
  const caption = el("figcaption", resting);
  const show = ({ first, last, count, size }) => {
    const when = first === last ? first.name : `${first.name} to ${last.name}`;
    const figures = size ? `${number(count)} of ${counted(size, "review")}, ${percent(count / size)}` : "no reviews";
    const told = `${when}: ${figures}`;
    const bar = count ? quotesLink({ topic: topic.id, label, from: first.from, to: last.to }) : el("span");
    if (!bar.href) bar.role = "img";
    bar.ariaLabel = told;
    bar.onpointerenter = bar.onfocus = () => (caption.textContent = told);
    bar.onpointerleave = bar.onblur = () => (caption.textContent = resting);
    bar.style.setProperty("--share", Math.min(1, count / (size || 1) / scale));
    const looks = {
      few: size < solid,
      empty: !size,
      cut: count / size > scale,
      earlier: change && last.to < change.since,
    };
    bar.classList.add(...Object.keys(looks).filter((name) => looks[name]));
    return bar;
  };
  const ends = new Set([bars[0].first.name, bars.at(-1).last.name]);
  fill(
    figure,
    caption,
    el("div", bars.map(show)),
    el(
      "p",
      [...ends].map((name) => el("span", name)),
    ),
  );
}
