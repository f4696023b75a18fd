"use strict";

const FUNCS_PER_PAGE = 100;
const FINDINGS_PER_PAGE = 25;
const CHART_REACH = 20; // how far from the budget the chart extends
const NEAREST_SHOWN = 4;

const $ = id => document.getElementById(id);
const number = n => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// el makes every element. Strings become text nodes, never markup.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) {
    if (child) node.append(child);
  }
  return node;
}

function button(label, onclick) {
  return Object.assign(el("button", "", label), {type: "button", onclick});
}

const tag = (tone, text) => el("span", `tag ${tone}`, text);

function unpack(id) {
  const text = atob($(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const zipped = new Response(bytes).body;
  return new Response(zipped.pipeThrough(new DecompressionStream("gzip"))).json();
}

// paged shows one page of items in list, and the way to the others in pager.
function paged(items, perPage, list, pager, render, start = 0) {
  const end = Math.min(start + perPage, items.length);
  const turn = (label, to) => Object.assign(button(label, () => {
    paged(items, perPage, list, pager, render, to);
    // The button that had the focus is gone.
    const enabled = [...pager.querySelectorAll("button:enabled")];
    (enabled.find(b => b.textContent === label) ?? enabled[0]).focus();
  }), {disabled: to < 0 || to >= items.length});
  list.replaceChildren(...items.slice(start, end).map(render));
  (list.closest(".scroll") ?? list).scrollTop = 0;
  pager.replaceChildren(el("span", "quiet", items.length ? `${number(start + 1)}–${number(end)} of ${number(items.length)}` : "None"));
  if (items.length > perPage) pager.append(turn("Previous", start - perPage), turn("Next", end));
}

let report; // the overview, once it is unpacked
const funcsByKey = new Map();
let shown; // the function whose source is open
let home; // the one that is open while the address names none
let opener; // the link that was followed last

const OWN_COLUMN = ["call", "dynamic", "alloc", "bounds"]; // the kinds of sites that the table counts

function prepare() {
  report.funcs ??= [];
  report.findings ??= [];
  // The others show the places of findings that are in no function of the table.
  report.listings = report.funcs.concat(report.others ?? []);
  report.listings.forEach((f, index) => {
    const {call = 0, dynamic = 0, alloc = 0, bounds = 0} = f.sites ?? {};
    Object.assign(f, {index, findings: [], label: f.name ? f.name + (f.shape ?? "") : f.file, calls: call + dynamic, allocs: alloc, bounds});
    f.search = `${f.package}.${f.label} ${f.package}.${f.name.replace(/[(*)]/g, "")} ./${f.file}`.toLowerCase();
    f.key = f.name ? `${f.package}.${f.label}` : `${f.file}@${f.line}`;
    // A package can have many functions called init.
    if (funcsByKey.has(f.key)) f.key += `@${f.file}@${f.line}`;
    funcsByKey.set(f.key, f);
  });
  for (const finding of report.findings) {
    const holders = (finding.listings ?? []).map(i => report.listings[i]);
    holders.forEach(f => f.findings.push(finding));
    finding.holder = holders[0];
  }
}

// link opens a function. Following it also puts the function in the page's address.
function link(f, text, line) {
  const a = el("a", "code", text);
  a.href = "#" + encodeURIComponent(f.key) + (line ? `:${line}` : "");
  a.onclick = () => {
    opener = a;
    if (a.hash === location.hash) followAddress();
  };
  return a;
}

function showHeader() {
  document.title = `${report.title}: gcgate report`;
  $("title").textContent = report.title;
  const packages = new Set(report.funcs.map(f => f.package)).size;
  $("subtitle").textContent = `gcgate report · ${report.target} · ${counted(report.funcs.length, "function")} in ${counted(packages, "package")}`;
  if (!report.summary) return;
  // The summary counts warnings with the findings that fail the build.
  const {warning: warnings = [], violated = [], unproven = []} =
    Object.groupBy(report.findings, finding => finding.level === "warning" ? "warning" : finding.status);
  const tones = {held: "good", violated: "bad", unproven: "warn", skipped: "plain", baselined: "plain"};
  for (const [status, count] of Object.entries({...report.summary, violated: violated.length, unproven: unproven.length})) {
    $("summary").append(tag(count ? tones[status] : "plain", `${number(count)} ${status}`));
  }
  if (warnings.length) $("summary").append(tag("warn", counted(warnings.length, "warning")));
}

const place = at => at.line ? `${at.file}:${at.line}` : at.file;
const packageLabel = f => f.package !== report.title && el("span", "quiet", f.package.slice(f.package.lastIndexOf("/") + 1));
const findingTone = finding => finding.status === "violated" && finding.level === "error" ? "bad" : "warn";
const findingTag = finding => tag(findingTone(finding), finding.level === "warning" ? `warning: ${finding.status}` : finding.status);

function findingItem(finding) {
  const where = finding.holder ? link(finding.holder, place(finding), finding.line) : el("span", "code", place(finding));
  const notes = (finding.related ?? []).map((note, i) => {
    const listing = report.listings[finding.noteListings[i]];
    return el("p", "quiet", note.message, listing && [" at ", link(listing, place(note), note.line)]);
  });
  return el("li", "",
    findingTag(finding), where, " ", el("span", "quiet", finding.rule ? `${finding.check}, “${finding.rule}”` : finding.check),
    el("p", "", finding.message),
    finding.hint && el("p", "quiet", finding.hint),
    notes.length > 1 ? el("details", "quiet", el("summary", "", counted(notes.length, "note")), notes) : notes);
}

function showFindings() {
  if (report.findings.length) {
    paged(report.findings, FINDINGS_PER_PAGE, $("findings"), $("findings-pager"), findingItem);
  } else {
    $("findings").append(el("li", "", report.summary ? "No findings." :
      "Nothing was checked: there is no rule and no directive. gcgate init writes a policy."));
  }
  $("findings-card").append(...(report.skips ?? []).map(why => el("p", "quiet", `Skipped: ${why}`)));
}

const isNear = f => f.cost > 0 && Math.abs(f.cost - report.budget) <= CHART_REACH;

function showChart() {
  const {budget} = report;
  const near = report.funcs.filter(isNear);
  const byCost = Map.groupBy(near, f => f.cost);
  const tallest = Math.max(1, ...[...byCost.values()].map(funcs => funcs.length));
  for (let cost = budget - CHART_REACH; cost <= budget + CHART_REACH; cost++) {
    const count = byCost.get(cost)?.length ?? 0;
    const fill = el("span", "fill", count && el("span", "count", String(count)));
    fill.style.height = `${100 * count / tallest}%`;
    const tick = cost % 5 === 0 && el("span", "tick", cost === budget ? `budget ${cost}` : String(cost));
    const bar = button([fill, tick].filter(Boolean), () => filterByCost(cost === view.cost ? null : cost));
    bar.className = `${cost <= budget ? "good" : "bad"} ${cost === budget ? "budget" : ""}`;
    bar.ariaLabel = bar.title = `Cost ${cost}: ${counted(count, "function")}`;
    bar.disabled = !count;
    bar.value = cost;
    $("chart").append(bar);
  }
  near.sort((a, b) => Math.abs(a.cost - budget) - Math.abs(b.cost - budget));
  const firstShapes = funcs => [...Map.groupBy(funcs, f => `${f.name} ${place(f)}`).values()].map(shapes => shapes[0]);
  const item = (tone, f) => el("li", "", tag(tone, String(f.cost)), link(f, breakable(f.name)), " ", packageLabel(f));
  const list = (heading, tone, funcs) => el("div", "", el("h3", "", heading),
    el("ul", "", firstShapes(funcs).slice(0, NEAREST_SHOWN).map(f => item(tone, f))),
    !funcs.length && el("p", "quiet", "None"));
  $("nearest").append(
    list("Least to spare", "good", near.filter(f => f.cost <= budget)),
    list("Just over", "bad", near.filter(f => f.cost > budget)));
  return near[0];
}

const percent = n => n ? `${n.toFixed(1)}%` : "";
const TIME_COLUMN = {
  title: "Time", value: f => f.time?.self ?? 0, help: "Share of the profile in its code, inlined calls included",
  cell: f => el("td", f.time?.self ? "" : "zero", percent(f.time?.self) || "0"),
};

const COLUMNS = [
  {title: "Function", value: f => f.name.replace(/[(*)]/g, "").toLowerCase(), ascending: true},
  {title: "Findings", value: f => f.findings.length, tone: "bad"},
  {title: "Cost", value: f => f.cost, help: "Inline cost: green if it inlines, “no” if it never can", cell: costCell},
  {title: "Size", value: f => f.size, help: "Bytes of code, closures included"},
  {title: "Frame", value: f => f.frame, help: "Bytes of stack"},
  {title: "Calls", value: f => f.calls, help: "Calls that remain, without allocators and panics"},
  {title: "Allocs", value: f => f.allocs, help: "Places in it that can allocate"},
  {title: "Bounds", value: f => f.bounds, help: "Bounds checks that remain"},
];

const SUBSETS = {
  "All": () => true,
  "With findings": f => f.findings.length > 0,
  "Close to the budget": isNear,
  "Inlinable": f => f.inlinable,
  "Not inlinable": f => f.compiled && !f.inlinable,
  "With bounds checks": f => f.bounds > 0,
  "With allocations": f => f.allocs > 0,
  "Without code": f => !f.compiled,
};

const view = {column: COLUMNS[1], ascending: false, cost: null};

function costCell(f) {
  return el("td", f.inlinable ? "toned good" : "", f.inlinable || f.cost ? number(f.cost) : "no");
}

// breakable lets a long name wrap in front of its method or type arguments.
const breakable = name => name.split(/(?=[.[])/).flatMap(part => [el("wbr"), part]);

function row(f) {
  const name = el("td", "", link(f, breakable(f.label)), " ", packageLabel(f));
  name.title = `${f.package}.${f.label}\n${place(f)}`;
  const tr = el("tr", "", name, COLUMNS.slice(1).map(column => {
    const value = column.value(f);
    if (!f.compiled && !value) return el("td", "zero", "–");
    return column.cell?.(f) ?? el("td", !value ? "zero" : column.tone && `toned ${column.tone}`, number(value));
  }));
  tr.dataset.index = f.index;
  tr.ariaCurrent = f === shown;
  tr.onclick = event => {
    if (!event.target.closest("a")) name.firstChild.click();
  };
  return tr;
}

function showTable() {
  const words = $("filter").value.toLowerCase().split(/\s+/);
  const inSubset = SUBSETS[$("only").value];
  const inPackage = f => !$("package").value || f.package === $("package").value;
  const direction = view.ascending ? 1 : -1;
  const funcs = report.funcs
    .filter(f => inPackage(f) && inSubset(f) && (view.cost === null || f.cost === view.cost) && words.every(word => f.search.includes(word)))
    .map(f => ({f, value: view.column.value(f)}))
    .sort((a, b) => direction * ((a.value > b.value) - (a.value < b.value)))
    .map(({f}) => f);
  COLUMNS.forEach((column, i) => {
    $("columns").children[i].ariaSort = column !== view.column ? null : view.ascending ? "ascending" : "descending";
  });
  paged(funcs, FUNCS_PER_PAGE, $("rows"), $("table-pager"), row);
}

function filterByCost(cost) {
  view.cost = cost;
  Object.assign($("cost-filter"), {hidden: cost === null, textContent: `Cost ${cost} ×`});
  for (const bar of $("chart").children) bar.ariaPressed = Number(bar.value) === cost;
  showTable();
}

function setUpTable() {
  if (report.funcs.some(f => f.time)) COLUMNS.splice(2, 0, view.column = TIME_COLUMN);
  for (const column of COLUMNS) {
    const sort = button(column.title, () => {
      Object.assign(view, {column, ascending: column === view.column ? !view.ascending : Boolean(column.ascending)});
      showTable();
    });
    sort.title = column.help ?? "";
    $("columns").append(el("th", "", sort));
  }
  $("only").append(...Object.keys(SUBSETS).map(name => el("option", "", name)));
  const packages = [...new Set(report.funcs.map(f => f.package))];
  const relative = path => path === report.title ? "." : path.startsWith(`${report.title}/`) ? `.${path.slice(report.title.length)}` : path;
  $("package").append(new Option("All packages", ""), ...packages.map(path => new Option(relative(path), path)));
  $("package").hidden = packages.length < 2;
  $("filter").oninput = $("only").onchange = $("package").onchange = showTable;
  $("cost-filter").onclick = () => filterByCost(null);
  showTable();
}

// GUTTERS stand beside the source, where any line has something for them.
const GUTTERS = [
  {title: "self", help: "Share of the profile in the line’s code, inlined calls included", text: line => percent(line.time?.self)},
  {title: "total", help: "Share of the profile, with the calls that remain", text: line => percent(line.time?.total)},
  {title: "cost", help: "What the statements that start here add to the inline cost", text: line => line.cost ? number(line.cost) : ""},
];

function sourceLine(f, line, gutters) {
  const text = line.text ?? "";
  const findings = f.findings.filter(finding => (finding.line || 1) === line.number && finding.file === (line.file ?? f.file));
  const notes = [
    ...findings.map(finding => el("div", `note ${findingTone(finding)}`, findingTag(finding), `${finding.message} (${finding.check})`)),
    ...(line.notes ?? []).map(note => {
      const words = [tag(note.kind, note.kind), note.text];
      return !note.flow ? el("div", `note ${note.kind}`, words) :
        el("details", `note ${note.kind}`, el("summary", "", words), el("ul", "", note.flow.map(step => el("li", "", `flows through ${step}`))));
    }),
  ];
  const indent = text.match(/^\s*/)[0].replaceAll("\t", "    ").length;
  notes.forEach(note => note.style.marginLeft = `min(${indent * 0.6}em, 40%)`);
  const node = el("div", findings.length ? "line flagged" : "line",
    el("span", "margin", gutters.map(gutter => el("span", gutter.title, gutter.text(line))), el("span", "", String(line.number))),
    el("span", /^\s*\/\//.test(text) ? "text comment" : "text", text), notes);
  node.dataset.line = line.number;
  node.style.setProperty("--heat", `${Math.min(40, 2 * (line.time?.total ?? 0))}%`);
  return node;
}

function source(f, lines) {
  const gutters = GUTTERS.filter(gutter => lines.some(gutter.text));
  const titles = gutters.map(({title, help}) => Object.assign(el("span", "", title), {title: help}));
  return el("div", "source code", gutters.length && el("div", "margin", titles), lines.flatMap((line, i) =>
    [line.file !== lines[i - 1]?.file && el("p", "quiet", line.file ?? f.file), sourceLine(f, line, gutters)]));
}

function tree(node) {
  const label = [node.name, el("span", "quiet", `${node.at ? ` at ${node.at}` : ""}, ${counted(node.bytes, "byte")}`)];
  if (!node.children) return el("li", "leaf", label);
  const branch = el("details", "", el("summary", "", label), el("ul", "", node.children.map(tree)));
  branch.open = true;
  return el("li", "", branch);
}

function markShown(f) {
  shown = f;
  for (const tr of $("rows").children) tr.ariaCurrent = Number(tr.dataset.index) === f?.index;
}

async function showFunc(f, line) {
  markShown(f);
  const chunk = await unpack(`details-${Math.floor(f.index / report.chunkSize)}`);
  if (shown !== f) return;
  const detail = chunk[f.index % report.chunkSize];
  const otherSites = Object.entries(f.sites ?? {}).filter(([kind]) => !OWN_COLUMN.includes(kind));
  const counts = [`${counted(f.size, "byte")} of code`, `frame ${number(f.frame)}`,
    counted(f.bounds, "bounds check"), counted(f.allocs, "allocation"), counted(f.calls, "call"),
    ...otherSites.map(([kind, count]) => counted(count, `${kind} site`))];
  $("detail").replaceChildren(...[
    el("h2", "", f.label),
    el("p", "quiet", [place(f), ...(f.compiled ? counts : [])].join(" · ")),
    detail.verdict ? el("p", `verdict toned ${f.inlinable ? "good" : f.compiled ? "warn" : "plain"}`, `It ${detail.verdict}`) : [],
    detail.advice ? el("p", "advice", `To fit the budget: ${detail.advice}`) : [],
    f.inlined.places ? el("p", "copies", `Inlined in ${counted(f.inlined.places, "place")} in these packages, which take ${counted(f.inlined.bytes, "byte")}`) : [],
    f.time?.total ? el("p", "", `${percent(f.time.self) || "None"} of the profile is in its code, and ${percent(f.time.total)} with what it calls`) : [],
    (detail.remarks ?? []).map(remark => el("p", "quiet", remark)),
    detail.lines ? [el("h3", "", "Source"), source(f, detail.lines)] : [],
    detail.trees ? [el("h3", "", "Inline tree"), el("ul", "tree code", detail.trees.map(tree))] : [],
  ].flat());
  $("detail").scrollTop = 0;
  const target = line && $("detail").querySelector(`[data-line="${line}"]`);
  if (target) {
    target.ariaCurrent = "location";
    const below = target.getBoundingClientRect().top - $("detail").getBoundingClientRect().top;
    $("detail").scrollTop = below - $("detail").clientHeight / 2;
  }
}

function showMissing(key) {
  markShown(null);
  $("detail").replaceChildren(el("h2", "", key),
    el("p", "verdict toned warn", "This report has no such function. It may have been renamed or removed since the link was made."));
}

// address returns what the page's address names, however a mail or chat program has encoded it.
function address() {
  let text = location.hash.slice(1);
  try {
    text = decodeURIComponent(text);
  } catch {
    // A link that was cut short names nothing, and is shown as it is.
  }
  const [, key, line] = text.match(/^(.*?)(?::(\d+))?$/s);
  return {key, line: Number(line)};
}

// followAddress makes the source pane show what the address names.
async function followAddress() {
  const {key, line} = address();
  if (!key) return home ? showFunc(home) : $("detail").replaceChildren();
  await (funcsByKey.has(key) ? showFunc(funcsByKey.get(key), line) : showMissing(key));
  $("detail").focus({preventScroll: true});
  $("detail").scrollIntoView({block: "nearest"});
}

async function start() {
  $("theme").onclick = () => {
    const {style} = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
  $("subtitle").textContent = "Loading…";
  report = await unpack("overview");
  prepare();
  showHeader();
  showFindings();
  const nearest = showChart();
  setUpTable();
  onhashchange = followAddress;
  $("detail").onkeydown = event => {
    if (event.key === "Escape") (opener?.isConnected ? opener : $("filter")).focus();
  };
  const hottest = report.funcs.reduce((best, f) => f.time?.self > (best?.time.self ?? 0) ? f : best, null);
  home = report.findings.find(finding => finding.holder)?.holder ?? hottest ?? nearest ?? report.funcs[0];
  await followAddress();
}

const ready = start().catch(error => {
  $("subtitle").textContent = `This browser cannot show the report: ${error}`;
  throw error;
});
