-- What runs or waits in the project, in any process, and the tasks of one session.

local report = require("tine.report")
local text = require("tine.text")

local M = { label = "" }

local LABEL_WIDTH = 30
---@type table<tine.TaskStatus, tine.ItemState>
local STATES = { running = "running", done = "done", failed = "failed", stopped = "interrupted" }

---@type tine.RunningRow[]
local rows = {}
---@type table<tine.Item, tine.ItemState> The state of each call whose item shows that of its task instead.
local call_states = setmetatable({}, { __mode = "k" })

---@param row tine.RunningRow
---@return boolean
local function is_new_question(row)
  local is_known = vim.iter(rows):any(function(old)
    return old.sessionId == row.sessionId and old.question == row.question
  end)
  -- A session that is followed announces its own questions.
  return row.question ~= nil and not is_known and not require("tine.updates").follows(row.sessionId)
end

---@param running tine.Running
function M.receive(running)
  for _, row in ipairs(vim.tbl_filter(is_new_question, running.rows)) do
    report.warn(("Tine waits for you in “%s”. :Tine running"):format(text.fit(row.label, LABEL_WIDTH)))
  end
  rows = running.rows
  M.label = running.label
  require("tine.status").refresh()
  for _, pane in ipairs(require("tine.pane").all()) do
    pane:redraw()
  end
end

---The sessions that run or wait, but for this one.
---@param session? tine.Session
---@return tine.RunningRow[]
function M.others(session)
  return vim.tbl_filter(function(row)
    return not session or row.sessionId ~= session.id
  end, rows)
end

---Gives each call that has started a task the state of that task.
---@param session tine.Session
function M.mark_calls(session)
  local states = {}
  for _, task in ipairs(session.tasks) do
    states[task.item] = STATES[task.state]
  end
  for position, item in ipairs(session.items) do
    local state = states[item.id] or call_states[item]
    if state and state ~= item.state then
      local marked = vim.tbl_extend("force", item, { state = state })
      call_states[marked] = call_states[item] or item.state
      session.items[position] = marked
    end
  end
end

---A row for each of the session's tasks that has a button, and for each other session that runs or waits.
---@param block tine.Block
---@param session? tine.Session
function M.add_rows(block, session)
  for _, task in ipairs(session and session.tasks or {}) do
    for _, action in ipairs(task.actions) do
      local about = task.label == "" and task.title or ("%s (%s)"):format(task.title, task.label)
      block:row({ { "→ " .. action.label, "TineButton" }, { "  " .. about, "TineDim" } }, { action = action })
    end
  end
  for _, row in ipairs(M.others(session)) do
    local open = vim.iter(row.actions):find(function(action)
      return action.id == "open"
    end)
    block:row({
      { "→ " .. text.fit(row.label, LABEL_WIDTH), "TineButton" },
      { "  " .. row.description, row.status == "waiting" and "TineWarning" or "TineDim" },
    }, { action = open })
  end
end

return M
