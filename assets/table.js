// A light table of plain text. A cell is a string, or {text, bar, swatch, stack, tip, under, faint}.
// A stack is a list of [colour, share].
export function render({model}) {
  const frame = document.createElement("div")
  frame.className = "frame"
  const table = frame.appendChild(document.createElement("table"))
  table.ariaLabel = model.label
  table.onmouseleave = () => model.pointing && model.send_msg({point: null})

  function pressable(element, name, message) {
    element.tabIndex = 0
    element.dataset.name = name
    element.onclick = (event) => {
      const adding = model.several && (event.shiftKey || event.ctrlKey || event.metaKey)
      model.send_msg(adding ? {add: message.choose} : message)
    }
    element.onmousedown = (event) => event.shiftKey && event.preventDefault()  // or it would select text
    element.onkeydown = (event) => {
      if (event.key === "Enter" || event.key === " ") {
        event.preventDefault()
        element.onclick(event)
      }
    }
  }

  function fill(cell, content) {
    const {text, bar, swatch, stack, tip, under, faint} = typeof content === "string" ? {text: content} : content
    cell.textContent = text
    if (bar !== undefined) {
      cell.className = "bar"
      cell.style.setProperty("--bar", `${Math.round(100 * bar)}%`)
    }
    if (faint) cell.className = "faint"
    if (tip) cell.title = tip
    if (under) cell.dataset.under = under
    if (stack) {
      let end = 0
      const stops = stack.map(([colour, share]) => `${colour} ${100 * end}% ${100 * (end += share)}%`)
      cell.className = "stack"
      cell.style.backgroundImage = `linear-gradient(to right, ${stops})`
    }
    if (swatch) {
      const dot = document.createElement("span")
      dot.className = "swatch"
      dot.style.background = swatch
      cell.prepend(dot)
    }
  }

  function draw() {
    const focused = table.getRootNode().activeElement?.dataset.name
    const {columns, rows} = JSON.parse(model.content)
    table.replaceChildren()
    const head = table.createTHead().insertRow()
    for (const {key, title, tip, sorted} of columns) {
      const cell = head.appendChild(document.createElement("th"))
      Object.assign(cell, {textContent: title, title: tip ?? "", ariaSort: sorted ?? null})
      if (key) pressable(cell, `column ${key}`, {sort: key})
    }
    const body = table.createTBody()
    for (const {key, cells} of rows) {
      const row = body.insertRow()
      pressable(row, `row ${key}`, {choose: key})
      row.onmouseenter = () => model.pointing && model.send_msg({point: key})
      for (const content of cells) fill(row.insertCell(), content)
    }
    mark()
    for (const element of table.querySelectorAll("[data-name]")) {
      if (element.dataset.name === focused) element.focus()
    }
  }

  function mark() {
    const marked = [model.chosen].flat().map((key) => `row ${key}`)
    for (const row of table.tBodies[0].rows) row.ariaSelected = marked.includes(row.dataset.name)
  }

  model.on("content", draw)
  model.on("chosen", mark)
  model.on("topic", () => frame.scrollTo(0, 0))
  draw()
  return frame
}
