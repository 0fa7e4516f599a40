-- The Lua API. Each function loads what it needs when it is called, so a status line may require this module.

local M = {}

---Optional: the same as setting `vim.g.tine`.
---@param options? tine.Options
function M.setup(options)
  vim.g.tine = options
end

---A short text for a status line, or "" while no session is open.
---@return string
function M.status()
  local status = package.loaded["tine.status"]
  return status and status.text or ""
end

---Starts the server without opening the pane, which makes the code actions available.
function M.start()
  require("tine.server").start()
end

---Opens the pane and moves to its input.
---@param layout? tine.Layout
function M.open(layout)
  require("tine.pane").current():open(layout):focus()
end

function M.close()
  require("tine.pane").close_all()
end

---@param layout? tine.Layout
function M.toggle(layout)
  if require("tine.pane").current():visible() then
    M.close()
  else
    M.open(layout)
  end
end

---Opens the pane and sends a prompt, a `/command` or a `!shell command`.
---@param text string
---@param attachments? tine.Attachment[]
function M.ask(text, attachments)
  local pane = require("tine.pane").current():open()
  require("tine.conversation").send(pane, { text = text, attachments = attachments or {} })
end

---Runs a slash command. The pane opens only if there is something to show in it.
---@param command string
function M.command(command)
  require("tine.conversation").command(require("tine.pane").current(), command)
end

function M.stop()
  require("tine.conversation").stop(require("tine.pane").current())
end

---Lists sessions for a picker of your own.
---@param params tine.ListParams
---@param on_rows fun(rows: tine.SessionRow[])
function M.sessions(params, on_rows)
  local server = require("tine.server")
  server.request("tine/list", vim.tbl_extend("keep", params, { workspace = server.workspace() }), function(list)
    on_rows(list.sessions)
  end)
end

---@param row tine.SessionRow
---@param on_markdown fun(text: string)
function M.preview(row, on_markdown)
  require("tine.server").request("tine/preview", { sessionId = row.id }, function(preview)
    on_markdown(preview.text)
  end)
end

---Opens a row from `sessions()`.
---@param row tine.SessionRow
function M.resume(row)
  require("tine.view.picker").resume(require("tine.pane").current(), row)
end

return M
