// Neighbors, which were found exactly beforehand, and analogies, which are worked out here.
{
  const neighbors = unpack(data.neighbors, Uint32Array), cosines = unpack(data.cosines, Int16Array);
  const vectors = unpack(data.vectors, Int8Array), withVector = vectors.length / data.dim;
  const box = byId("search"), terms = [...byId("analogy").querySelectorAll("input")];
  const fold = (text) => text.normalize("NFKC").trim().toLowerCase().replaceAll(" ", "_");
  const folded = data.keys.slice(0, data.searched).map(fold);

  function find(text, among) {
    const found = [data.keys.indexOf(text), folded.indexOf(fold(text))];
    return found.find((key) => key >= 0 && key < among);
  }

  function missing(text, among) {
    const where = among < data.total - data.zeros ? `among the ${count(among)} commonest keys` : "a key";
    return note(`“${text}” is not ${where}${data.zeros ? ", or was never trained" : ""}.`);
  }

  function choose(key) {
    box.value = data.keys[key];
    showNeighbors(key);
  }

  const link = (key) =>
    key < data.searched ? element("button", { onclick: () => choose(key) }, data.keys[key]) : data.keys[key];

  function showNeighbors(key) {
    const each = neighbors.length / data.searched, found = [...neighbors.subarray(key * each, (key + 1) * each)];
    const rows = found.map((other, rank) => [link(other), (cosines[key * each + rank] / 1e4).toFixed(3)]);
    byId("found").replaceChildren(table(rows), note(`Cosines, among all ${count(data.total)} keys.`));
    map.mark([key, ...found]);
  }

  box.placeholder = `Type a key, such as ${data.keys[Math.floor(data.places.length / 10)]}`;
  box.oninput = () => {
    const key = box.value ? find(box.value, data.searched) : undefined, part = fold(box.value);
    if (key !== undefined) return showNeighbors(key);
    const close = part ? [...folded.keys()].filter((other) => folded[other].includes(part)).slice(0, 10) : [];
    const shown = part ? [missing(box.value, data.searched), table(close.map((other) => [link(other)]))] : [];
    byId("found").replaceChildren(...shown);
    map.mark([]);
  };
  map.canvas.addEventListener("pick", ({ detail }) => detail < data.searched && choose(detail));

  const row = (key) => vectors.subarray(key * data.dim, (key + 1) * data.dim);

  function dot(a, b) {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
    return sum;
  }

  function unit(vector) {
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return Float64Array.from(vector, (value) => value / length);
  }

  function answer() {
    if (terms.some((term) => !term.value)) return [];
    const keys = terms.map((term) => find(term.value, withVector));
    if (keys.includes(undefined)) return [missing(terms[keys.indexOf(undefined)].value, withVector)];
    const [a, b, c] = keys.map((key) => unit(row(key)));
    const query = unit(a.map((value, i) => b[i] - value + c[i]));
    const scored = Array.from({ length: withVector }, (_, key) =>
      [key, dot(query, row(key)) / Math.sqrt(dot(row(key), row(key)))]);
    const best = scored.filter(([key]) => !keys.includes(key)).sort((x, y) => y[1] - x[1]).slice(0, 5);
    return [
      table(best.map(([key, cosine]) => [link(key), cosine.toFixed(2)])),
      note(`Among ${count(withVector)} keys, with rounded vectors.`),
    ];
  }

  const example = ["man", "king", "woman"];
  terms.forEach((term, place) => {
    if (example.every((word) => find(word, withVector) !== undefined)) term.value = example[place];
    term.oninput = () => byId("answers").replaceChildren(...answer());
  });
  terms[0].oninput();
}
