-- Answers an approval, but not with a key that was meant for the one before.

local field = require("tine.view.field")
local report = require("tine.report")
local server = require("tine.server")

local M = {}

-- Longer than a keyboard waits before it repeats a key.
local PAUSE_MS = 700

---@type { approval_id: string, key: string }? The last answer since the user sent a prompt.
local last
---When an approval last appeared, or the user last tried to answer one.
local pause_start = 0
---@type { approval_id: string, field: tine.OpenField? }? The field in which an approval's text is being edited.
local editing

local function now()
  return vim.uv.hrtime() / 1e6
end

---Called when another approval has been drawn.
function M.shown()
  pause_start = now()
end

---Called when the user sends a prompt, by when no key is held down any more.
function M.forget_last()
  last = nil
end

---The same key counts for the next approval only after a pause.
---@param approval tine.Approval
---@param key string
---@return boolean
local function is_repeat(approval, key)
  local early = now() - pause_start < PAUSE_MS
  pause_start = now()
  if early and last and last.key == key and last.approval_id ~= approval.id then
    return true
  end
  last = { approval_id = approval.id, key = key }
  return false
end

---@param session tine.Session
---@param approval tine.Approval
---@param choice tine.Choice
---@param key? string The key that was pressed, if it was not the choice's own.
function M.answer(session, approval, choice, key)
  if choice.picked == nil and is_repeat(approval, key or choice.key) then
    return report.notify("That came too soon to be an answer. Read the question, then press the key again.")
  end
  ---@param text? string
  ---@param typed_in? tine.Field
  local function send(text, typed_in)
    local params = { sessionId = session.id, approvalId = approval.id, choice = choice.id, text = text }
    params.edited = require("tine.review.proposal").edited(approval)
    server.request("tine/answer", params, nil, function(message)
      field.give_back(typed_in, text)
      report.error(message)
    end)
  end
  if choice.field then
    local open = field.ask(choice.field, function(text)
      if text then
        send(text, choice.field)
      end
    end)
    if choice.id == approval.editChoice then
      editing = { approval_id = approval.id, field = open }
    end
  elseif editing and editing.approval_id == approval.id and editing.field then
    send(editing.field.take(), editing.field.asked)
  else
    send()
  end
end

return M
