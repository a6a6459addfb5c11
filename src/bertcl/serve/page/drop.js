// From what was dropped or chosen to the bytes that the server reads.

import { $ } from "./view.js";

/** The whole window takes a drop, since a near miss would make the browser leave the page. */
export function watchDrops(onDrop) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    window.addEventListener(type, (event) => {
      const { types, files, items } = event.dataTransfer;
      if (!types.includes("Files")) return;
      event.preventDefault();
      $("#drop").classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      document.activeElement.blur();
      $("#file").scrollIntoView();
      const entries = [...items].map((item) => item.webkitGetAsEntry());
      onDrop([...files], entries.filter((entry) => entry?.isDirectory).map(({ name }) => name));
    });
  }
}

/** One file is read. Only brat's annotations need a second, which holds their text. */
export function chosenFiles(all, folders) {
  const textOf = ({ name }) => /\.ann$/i.test(name) && all.find((other) => other.name === `${name.slice(0, -3)}txt`);
  const annotations = all.find(textOf);
  const files = annotations ? [annotations, textOf(annotations)] : [all[0]];
  const others = all.filter((file) => !files.includes(file)).map(({ name }) => `“${name}”`);
  const listed = others.slice(0, 3).join(", ") + (others.length > 3 ? ` and ${others.length - 3} more` : "");
  const note = others.length > 0 && `The page takes one file at a time, so it did not read ${listed}.`;
  return { files, note, isFolder: folders.includes(files[0].name) };
}

/** A copy, so that the downloads still match the answers if the file is edited later. */
export async function copyOf({ files, isFolder }, limits) {
  if (isFolder) throw new Error("That is a folder. Drop one of the files in it.");
  if (files.reduce((sum, { size }) => sum + size, 0) > limits.file_bytes) {
    throw new Error(`The page takes files of up to ${limits.file_bytes / 1e6} MB. Split this one.`);
  }
  return Promise.all(files.map(async (file) => new File([await file.arrayBuffer()], file.name))).catch(() => {
    throw new Error("The file has been changed or moved since you chose it. Choose it again.");
  });
}

export function formData(files) {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  return body;
}
