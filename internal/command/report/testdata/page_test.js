// These run inside the page. browser_test.go reads the outcome from the dumped DOM.

async function run(test) {
  // Chromium dumps the DOM when the page has loaded, which a frame that is still being written puts off.
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.contentDocument.open();
  try {
    await ready;
    document.body.dataset.outcome = `passed:${await test() ?? ""}`;
  } catch (error) {
    document.body.dataset.outcome = error.stack;
  }
  frame.contentDocument.close();
}

const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(node => node.textContent);
const listed = () => texts("#rows a");
const press = (selector, label) => all(selector).find(node => node.textContent === label).click();
const background = () => getComputedStyle(document.body).backgroundColor;

function expect(got, want) {
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
}

function enter(id, value, event) {
  $(id).value = value;
  $(id).dispatchEvent(new Event(event));
}

// open clicks node, and waits for the source that this opens.
function open(node) {
  return new Promise((resolve, reject) => {
    setTimeout(reject, 20000, new Error(`a click on ${node.textContent} opened nothing`));
    new MutationObserver(resolve).observe($("detail"), {childList: true});
    node.click();
  });
}

async function testBrowsing() {
  expect(texts("#summary .tag"), ["3 held", "1 violated", "1 unproven", "0 skipped"]);
  expect(all("#findings > li").length, 2);
  expect(listed()[0], "(*Reader).next");

  press("th button", "Cost");
  expect(listed(), ["huge", "beta", "(*Reader).next", "Alpha", "zigzag"]);
  press("th button", "Cost");
  expect(listed(), ["zigzag", "Alpha", "(*Reader).next", "beta", "huge"]);
  press("th button", "Function");
  expect(listed(), ["Alpha", "beta", "huge", "(*Reader).next", "zigzag"]);

  enter("filter", "CODEC reader.next", "input");
  expect(listed(), ["(*Reader).next"]);
  enter("filter", "no such", "input");
  expect([listed(), texts("#table-pager")], [[], ["None"]]);
  enter("filter", "", "input");
  enter("only", "With bounds checks", "change");
  expect(listed(), ["Alpha", "beta", "(*Reader).next"]);
  enter("only", "All", "change");

  expect(all("#chart button:enabled").map(bar => bar.value), ["80", "96", "100"]);
  expect(texts("#nearest a"), ["Alpha", "(*Reader).next", "beta"]);
  all("#chart button:enabled")[0].click();
  expect(listed(), ["Alpha"]);
  await open(all("#rows td")[2]);
  expect([texts("#detail h2"), location.hash], [["Alpha"], "#example.com%2Fm%2Fcodec.Alpha"]);
  $("cost-filter").click();
  expect(listed().length, 5);

  await open(all("#findings a")[0]);
  expect(texts("#detail .flagged .text"), ["\treturn r.peek()"]);
  expect(texts("#detail .note"), ["violateda bounds check remains (nobounds)", "boundscheck remains"]);
  expect([texts("#detail .line .cost"), texts("#detail .advice")], [["", "96"], ["To fit the budget: move line 11"]]);
  expect(texts("#detail .copies"), ["Inlined in 2 places in these packages, which take 30 bytes"]);
  expect(texts("#detail .tree .leaf"), ["peek at read.go:11, 9 bytes"]);
  expect(performance.getEntriesByType("resource"), []);
}

// after does something, and waits for the source pane to change and to take the focus.
async function after(action) {
  await open({click: action, textContent: action});
  await new Promise(resolve => setTimeout(resolve));
}

async function testAddress() {
  const heading = () => texts("#detail h2")[0];
  await after(() => press("#rows a", "Alpha"));
  await after(() => history.back());
  expect([heading(), location.hash], ["(*Reader).next", ""]);
  await after(() => history.forward());
  expect(heading(), "Alpha");

  for (const hash of ["example.com/m/codec.(*Reader).next:11", "example%2ecom%2fm%2fcodec.%28%2AReader%29.next%3A11"]) {
    await after(() => location.hash = "example.com/m/codec.beta");
    await after(() => location.hash = hash);
    expect(heading(), "(*Reader).next");
  }
  for (const hash of ["example.com/m/codec.gone", "example.com%2"]) {
    await after(() => location.hash = hash);
    expect([heading(), texts("#detail .verdict")[0].includes("no such function"), all("#rows [aria-current=true]")], [hash, true, []]);
  }
}

async function testFocus() {
  expect(document.activeElement.tagName, "BODY");
  const name = all("#rows a")[1];
  await after(() => name.click());
  expect(document.activeElement.id, "detail");
  $("detail").dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
  expect(document.activeElement === name, true);

  press("#table-pager button", "Next");
  expect(document.activeElement.textContent, "Next");
  document.activeElement.click();
  expect([texts("#table-pager .quiet"), document.activeElement.textContent], [["201–250 of 250"], "Previous"]);
}

function testLongNames() {
  for (const width of [340, 640]) {
    $("table-card").style.width = `${width}px`;
    const pane = all(".scroll")[0];
    expect([width, pane.scrollWidth], [width, pane.clientWidth]);
    for (const a of all("#rows a")) {
      expect([width, a.getBoundingClientRect().right <= a.parentNode.getBoundingClientRect().right], [width, true]);
    }
  }
}

function testPackages() {
  expect(texts("#package option"), ["All packages", "./flate", "./flate/inner"]);
  enter("package", "example.com/m/flate", "change");
  expect(listed(), ["outer"]);
  enter("package", "", "change");
  enter("filter", "./flate/inner", "input");
  expect(listed(), ["inner"]);
}

function testWarnings() {
  expect(texts("#summary .tag"), ["3 held", "0 violated", "1 unproven", "0 skipped", "1 warning"]);
}

function testProfile() {
  expect([listed()[0], texts("#rows td")[2], texts("#detail h2")], ["huge", "12.5%", ["huge"]]);
  expect([texts("#detail .self"), texts("#detail .total")], [["12.5%"], ["40.0%"]]);
}

// testPlaces follows every link of the findings, and gives back what each has opened.
async function testPlaces() {
  const opened = [];
  for (const a of all("#findings a")) {
    await after(() => a.click());
    const line = all("#detail .line[aria-current]")[0];
    const text = line?.querySelector(".text").textContent.trim();
    opened.push(`${a.textContent} opens ${texts("#detail h2")}: ${text}${line?.matches(".flagged") ? " (flagged)" : ""}`);
  }
  for (const tr of all("#rows tr")) opened.push(`${tr.querySelector("a").textContent} has ${tr.children[1].textContent}`);
  return opened.join("\n");
}

function testDark() {
  expect(background(), "rgb(15, 18, 22)");
  $("theme").click();
  expect(background(), "rgb(243, 244, 246)");
}

function testEmpty() {
  expect(texts("#findings li")[0].startsWith("Nothing was checked"), true);
  expect([listed(), texts("#summary .tag")], [[], []]);
}

async function testMarkup() {
  const text = $("title").textContent;
  expect([text.slice(1, 8), text.slice(-15)], ["/script", "&amp; %s ${1} é"]);
  await open(all("#rows a")[0]);
  expect([listed(), texts("#detail .text"), texts("#findings p")[0]], [[text + text], [text], text]);
  expect(all("img").length, 0);
}

async function testLarge() {
  expect(all("body *").length < 3000, true);
  expect(texts(".pager .quiet"), ["1–25 of 5,000", "1–100 of 20,000"]);
  press("#table-pager button", "Next");
  expect(texts("#table-pager .quiet"), ["101–200 of 20,000"]);
  enter("filter", "f19999", "input");
  await open(all("#rows a")[0]);
  expect([texts("#detail .text")[0], all("#detail .line").length], ["func f19999() {", 15]);
}
