-- Tells the user something, once.

local M = {}

---@type table<string, true>
local due = {}

---Deferred, because an error shown inside a command reaches a Lua caller as a traceback.
---@param message string
---@param level? integer
function M.notify(message, level)
  if due[message] then
    return
  end
  due[message] = true
  vim.schedule(function()
    due[message] = nil
    vim.notify(message, level or vim.log.levels.INFO, { title = "Tine" })
  end)
end

---@param message string
function M.warn(message)
  M.notify(message, vim.log.levels.WARN)
end

---Shows a failure in the pane, where a long one needs no Enter to dismiss it, or else as a notification.
---@param message string
---@param actions? tine.Action[] The buttons that the server offers with it.
function M.error(message, actions)
  local pane = require("tine.pane").current()
  if pane:visible() then
    pane:note({ text = message, failed = true, actions = actions })
  else
    M.notify(message, vim.log.levels.ERROR)
  end
end

return M
