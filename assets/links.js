// A line of plain text and of words to click. An item is {text}, {text, key}, {text, download} or {copy}.
export function render({model}) {
  const line = document.createElement("div")
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties)
  function parts({text, key, download, copy}) {
    if (copy) {
      const box = make("input", {value: location.origin + copy, readOnly: true, ariaLabel: "The link"})
      box.onfocus = () => box.select()
      // The clipboard's own interface is closed to pages without HTTPS, as in a workshop.
      return [box, make("button", {textContent: "Copy", onclick: () => (box.select(), document.execCommand("copy"))})]
    }
    if (download) return [make("a", {textContent: text, href: download, download: ""})]
    if (key === undefined) return [make("span", {textContent: text})]
    return [make("button", {textContent: text, onclick: () => model.send_msg(key)})]
  }
  const draw = () => {
    line.className = `links ${model.kind}`
    line.role = model.kind === "note" ? "status" : "navigation"
    line.replaceChildren(...model.items.flatMap(parts))
  }
  model.on(["items", "kind"], draw)
  draw()
  return line
}
