// A line of plain text and of words to click. An item is {text, key}; one without a key cannot be clicked.
export function render({model}) {
  const line = document.createElement("div")
  const draw = () => {
    line.className = `links ${model.kind}`
    line.role = model.kind === "note" ? "status" : "navigation"
    line.replaceChildren(...model.items.map(({text, key}) => {
      const item = Object.assign(document.createElement(key === undefined ? "span" : "button"), {textContent: text})
      if (key !== undefined) item.onclick = () => model.send_msg(key)
      return item
    }))
  }
  model.on(["items", "kind"], draw)
  draw()
  return line
}
