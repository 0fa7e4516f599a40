-- What the rest of the editor learns of a session: the status line text, `User` autocommands and notifications.

local report = require("tine.report")
local running = require("tine.running")
local text = require("tine.text")

local M = { text = "" }

local LABEL_WIDTH = 30
local last = {}

---@param name string
---@param data table
local function fire(name, data)
  vim.api.nvim_exec_autocmds("User", { pattern = name, data = data, modeline = false })
end

---@param session tine.Session
local function describe(session)
  return { session = session.info, status = session.status, gauge = session.gauge }
end

function M.refresh()
  local session = require("tine.pane").current().session
  local now = session and describe(session) or {}
  now.running = #running.others(session) > 0 and running.label or nil
  if vim.deep_equal(now, last) then
    return
  end
  last = now
  M.text = session and ("Tine " .. (session.status == "idle" and "" or session.status .. " ") .. session.gauge.label)
    or ""
  if now.running then
    M.text = session and ("%s · %s"):format(M.text, now.running) or "Tine: " .. now.running
  end
  fire("TineChanged", now)
  vim.cmd("redrawstatus!")
end

---@param session tine.Session
---@return boolean
local function has_failed(session)
  local last_said = vim.iter(session.items):rfind(function(item)
    return item.kind == "error" or item.kind == "prompt" or item.kind == "answer"
  end)
  return last_said ~= nil and last_said.kind == "error"
end

---Call it when a session's status has changed.
---@param session tine.Session
---@param pane? tine.Pane The pane that has it.
function M.announce(session, pane)
  if session.status == "running" then
    return
  end
  local waiting = session.status == "waiting"
  fire(waiting and "TineWaiting" or "TineDone", describe(session))
  if pane and pane:visible() then
    return
  end
  local label = text.fit(session.info.label, LABEL_WIDTH)
  if waiting then
    report.warn(("Tine waits for you in “%s”. :Tine %s"):format(label, pane and "open" or "running"))
  elseif has_failed(session) then
    report.notify(
      ("Tine has failed in “%s”. :Tine %s"):format(label, pane and "open" or "resume"),
      vim.log.levels.ERROR
    )
  else
    report.notify(("Tine's turn has ended in “%s”."):format(label))
  end
end

return M
