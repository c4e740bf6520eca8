// Ctrl-Z and Ctrl-Shift-Z (or Ctrl-Y), except in a text box, which has its own.
export function render({model}) {
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase(), typing = event.composedPath()[0].matches?.("input[type=text], textarea")
    if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y") && !typing) {
      event.preventDefault()
      model.send_msg(key === "z" && !event.shiftKey)
    }
  })
  // Work that could not be saved would go with the tab.
  addEventListener("beforeunload", (event) => model.unsaved && event.preventDefault())
  return document.createElement("span")
}
