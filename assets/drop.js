// Takes dropped files and folders, and sends them piece by piece. Each piece waits for the last one's receipt,
// so neither side ever holds a whole file.
const PIECE = 4 * 2 ** 20

export function render({model}) {
  const zone = Object.assign(document.createElement("div"), {className: "drop", role: "button", tabIndex: 0})
  const words = zone.appendChild(document.createElement("div"))
  const bar = zone.appendChild(Object.assign(document.createElement("progress"), {hidden: true}))
  const picker = Object.assign(document.createElement("input"), {type: "file", multiple: true, hidden: true})
  picker.ariaLabel = words.textContent = model.label

  let receipt = null
  model.on("msg:custom", (accepted) => receipt?.(accepted))
  const tell = (message) => new Promise((resolve) => {
    receipt = resolve
    model.send_msg(message)
  })

  async function send(files) {
    if (!bar.hidden || !files.length) return
    Object.assign(bar, {hidden: false, value: 0, max: files.reduce((sum, [, file]) => sum + file.size, 1)})
    try {
      if (!await tell({sizes: files.map(([name, file]) => [name, file.size])})) return
      for (const [name, file] of files) {
        words.textContent = `Sending ${name}`
        for (let start = 0; start < file.size; start += PIECE) {
          if (!await tell({name, piece: await encoded(file.slice(start, start + PIECE))})) return
          bar.value += Math.min(PIECE, file.size - start)
        }
      }
      await tell({done: true})
    } catch (error) {
      await tell({failed: error.message})
    } finally {
      bar.hidden = true
      picker.value = ""
      words.textContent = model.label
    }
  }

  zone.onclick = () => picker.click()
  zone.onkeydown = (event) => event.key === "Enter" && picker.click()
  picker.onchange = () => send([...picker.files].map((file) => [file.name, file]))
  zone.ondragleave = () => zone.classList.remove("over")
  zone.ondragover = (event) => {
    event.preventDefault()
    zone.classList.add("over")
  }
  zone.ondrop = async (event) => {
    event.preventDefault()
    zone.classList.remove("over")
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file")
    send((await Promise.all(items.map((item) => filesOf(item.webkitGetAsEntry() ?? item.getAsFile())))).flat())
  }
  const both = document.createElement("div")
  both.append(zone, picker)
  return both
}

async function filesOf(entry) {
  if (entry instanceof File) return [[entry.name, entry]]
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]]
  const reader = entry.createReader(), files = []
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;) {
    for (const child of some) files.push(...await filesOf(child))
  }
  return files
}

function encoded(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1))
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(blob)
  })
}
