// Plain text: whatever it holds is never read as HTML.
export function render({model}) {
  const element = document.createElement("div")
  const draw = () => {
    element.textContent = model.text
    element.className = `text ${model.kind}`
    element.role = {problem: "alert", heading: "heading", status: "status", saved: "status"}[model.kind] ?? null
    element.title = model.tip || (["caption", "status"].includes(model.kind) ? model.text : "")
  }
  model.on(["text", "kind", "tip"], draw)
  draw()
  return element
}
