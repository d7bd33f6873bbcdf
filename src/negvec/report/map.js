// The map. It sends a "pick" event when a key is clicked.
const map = (() => {
  const canvas = byId("map"), pen = canvas.getContext("2d");
  const homes = unpack(data.homes, Uint16Array), pointers = new Map();
  let view = { x: 0.5, y: 0.5, zoom: 1 }, marked = [], groups = [], dragged = 0, width, height;

  const extents = [0, 1].map((axis) => 2 * Math.max(...data.places.map((place) => place[axis] - 0.5), 0.1));
  const scale = () => 0.9 * Math.min(width / extents[0], height / extents[1]) * view.zoom;
  const isMapped = (key) => key < data.places.length;
  const placeOf = (key) => data.places[isMapped(key) ? key : homes[key]];

  function onScreen(key) {
    const [x, y] = placeOf(key), aside = isMapped(key) ? 0 : 22;
    return [
      width / 2 + (x - view.x) * scale() + aside * Math.cos(key),
      height / 2 + (y - view.y) * scale() + aside * Math.sin(key),
    ];
  }

  function dot(key, radius) {
    pen.beginPath();
    pen.arc(...onScreen(key), radius, 0, 2 * Math.PI);
  }

  function draw() {
    const style = getComputedStyle(canvas), ratio = devicePixelRatio;
    [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * ratio, height * ratio];
    pen.scale(ratio, ratio);
    pen.globalAlpha = marked.length ? 0.4 : 0.85;
    const radius = Math.min(5, Math.max(1.5, scale() / 5 / Math.sqrt(groups.length)));
    groups.forEach((group, key) => {
      pen.fillStyle = colorOf(group);
      dot(key, radius);
      pen.fill();
    });
    pen.globalAlpha = 1;
    pen.strokeStyle = style.color;
    for (const key of marked.toReversed()) {
      pen.fillStyle = isMapped(key) ? colorOf(groups[key]) : style.getPropertyValue("--card");
      dot(key, key === marked[0] ? 7 : 5);
      pen.fill();
      pen.stroke();
    }
    drawNames(style);
  }

  // Marked keys first and then the commonest, each only where there is room.
  function drawNames(style) {
    const boxes = [];
    pen.textBaseline = "middle";
    pen.lineJoin = "round";
    pen.lineWidth = 3;
    pen.strokeStyle = style.getPropertyValue("--card");
    for (const key of new Set([...marked, ...groups.keys()])) {
      const [x, y] = onScreen(key), strong = marked.includes(key);
      if (x < 0 || y < 8 || x > width || y > height - 8) continue;
      const text = data.keys[key].slice(0, 40), margin = strong ? 0 : 9;
      const font = `${strong ? "bold 13px" : "11px"} ${style.fontFamily}`;
      if (boxes.length <= marked.length) pen.font = font;
      const size = pen.measureText(text).width;
      const sides = strong ? [0, -14, 14, -28, 28, -42, 42] : [0];
      const spot = sides
        .flatMap((down) => [[x + 8, y + down], [x - 8 - size, y + down]].slice(0, strong ? 2 : 1))
        .find(([left, top]) => left >= 0 && left + size <= width && boxes.every(
          ([l, t, s]) => Math.abs(t - top) > 13 + margin || left > l + s + margin || l > left + size + margin));
      if (!spot) continue;
      boxes.push([...spot, size]);
      pen.fillStyle = strong || !marked.length ? style.color : style.getPropertyValue("--faint");
      pen.strokeText(text, ...spot);
      pen.fillText(text, ...spot);
    }
  }

  function zoom(factor, x = width / 2, y = height / 2) {
    const before = scale();
    view.zoom = Math.min(Math.max(view.zoom * factor, 0.5), 500);
    view.x += (x - width / 2) * (1 / before - 1 / scale());
    view.y += (y - height / 2) * (1 / before - 1 / scale());
    draw();
  }

  function keyAt(event) {
    let nearest, least = 14;
    for (const key of [...marked, ...groups.keys()]) {
      const [x, y] = onScreen(key), distance = Math.hypot(x - event.offsetX, y - event.offsetY);
      if (distance < least) [nearest, least] = [key, distance];
    }
    return nearest;
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    dragged = 0;
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const from = pointers.get(event.pointerId), to = [event.offsetX, event.offsetY];
    if (!from) return void (canvas.title = data.keys[keyAt(event)] ?? "");
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    pointers.set(event.pointerId, to);
    dragged += apart(from, to);
    if (other) return zoom(apart(to, other) / (apart(from, other) || 1), ...other);
    view.x -= (to[0] - from[0]) / scale();
    view.y -= (to[1] - from[1]) / scale();
    draw();
  };
  canvas.onclick = (event) => {
    const key = dragged < 5 ? keyAt(event) : undefined;
    if (key !== undefined) canvas.dispatchEvent(new CustomEvent("pick", { detail: key }));
  };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), event.offsetX, event.offsetY);
  }, { passive: false });
  byId("zoom-in").onclick = () => zoom(1.6);
  byId("zoom-out").onclick = () => zoom(1 / 1.6);
  byId("zoom-all").onclick = () => frame([]);

  function frame(keys) {
    view = { x: 0.5, y: 0.5, zoom: 1 };
    if (keys.length) {
      const [xs, ys] = [0, 1].map((axis) => keys.map((key) => placeOf(key)[axis]));
      const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
      const span = Math.max(...[xs, ys].map((values) => Math.max(...values) - Math.min(...values)));
      view = { x: middle(xs), y: middle(ys), zoom: Math.min(Math.max(0.45 / span, 1), 5) };
    }
    draw();
  }

  const choice = byId("coloring");
  choice.append(...data.colorings.map(({ title }) => element("option", {}, title)));
  choice.onchange = () => {
    const coloring = data.colorings[choice.selectedIndex], items = legendItems(coloring.names);
    groups = coloring.groups;
    if (groups.includes(-1)) items.push(element("li", {}, element("i", { style: `background: ${colorOf(-1)}` }), "other"));
    byId("legend").replaceChildren(...items);
    draw();
  };
  choice.onchange();
  new ResizeObserver(draw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;

  return {
    canvas,
    mark(keys) {
      marked = keys;
      canvas.ariaLabel = `A map of the commonest keys. Marked: ${keys.map((key) => data.keys[key]).join(", ") || "none"}`;
      frame(keys);
    },
  };
})();
