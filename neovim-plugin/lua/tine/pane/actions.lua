-- What the pane's keys do.

local conversation = require("tine.conversation")
local outcome = require("tine.outcome")
local report = require("tine.report")
local window = require("tine.view.window")

local M = {}

---What the conversation's cursor is on.
---@class tine.Spot
---@field item? tine.Item
---@field on_head? boolean
---@field action? tine.Action
---@field session_id? string
---@field choice? tine.Choice
---@field review? boolean
---@field run? tine.Run
---@field queued? tine.QueuedPrompt

---@param pane tine.Pane
---@return tine.Spot
local function spot(pane)
  local block, offset = pane.view.transcript:at_cursor()
  local session = pane.session
  if block and block.item_id and session and not block.targets[offset] then
    return { item = session.items[session.positions[block.item_id]], on_head = offset == block.head }
  end
  return block and block.targets[offset] or {}
end

---The approval that is on the screen, unless it has just been answered.
---@param pane tine.Pane
---@return tine.Approval?
function M.shown_approval(pane)
  local blocks = pane.view.transcript.blocks
  local approval = pane.session and pane.session.approvals[1]
  return approval and blocks[#blocks] and blocks[#blocks].approval_id == approval.id and approval or nil
end

---Takes the action with one of these ids from the item or queued prompt under the cursor.
---@param ... string
---@return fun(pane: tine.Pane)
function M.on_item(...)
  local ids = { ... }
  return function(pane)
    local here = spot(pane)
    local owner = here.item or here.queued
    for _, id in ipairs(ids) do
      local action = owner and outcome.find(owner.actions, id)
      if action then
        return outcome.run(action.command, outcome.origin(pane))
      end
    end
    report.notify(("There is no “%s” for the line under the cursor."):format(ids[1]))
  end
end

---@param pane tine.Pane
function M.offer(pane)
  local here = spot(pane)
  local owner = here.item or here.queued
  if owner and #owner.actions > 0 then
    outcome.offer("This message", owner.actions, outcome.origin(pane))
  end
end

---@param pane tine.Pane
function M.review(pane)
  local approval = M.shown_approval(pane)
  if approval and approval.edit then
    require("tine.view.diff").review(pane.session, approval)
  else
    report.notify("No edit waits for review.")
  end
end

---@param pane tine.Pane
function M.enter(pane)
  local here, approval = spot(pane), M.shown_approval(pane)
  if here.action then
    local origin = outcome.origin(pane)
    origin.session_id = here.session_id or origin.session_id
    outcome.run(here.action.command, origin)
  elseif here.run then
    require("tine.pane.runs").toggle(pane, here.run)
  elseif here.choice and approval then
    require("tine.approval").answer(pane.session, approval, here.choice, "<CR>")
  elseif here.review then
    M.review(pane)
  elseif vim.fn.foldlevel(".") > 0 then
    vim.cmd("normal! za")
  elseif here.item or here.queued then
    M.offer(pane)
  else
    pane:focus()
  end
end

---@param pane tine.Pane
function M.open_reference(pane)
  local here = spot(pane)
  local of_tool = here.item and here.item.location
  local folder = pane.session and pane.session.info.folder or vim.fn.getcwd()
  local on_title = here.on_head or vim.fn.foldclosed(".") ~= -1
  local location = on_title and of_tool or require("tine.pane.reference").at_cursor(folder) or of_tool
  if location then
    window.edit(location)
  else
    report.notify("No file is named under the cursor.")
  end
end

---@param pane tine.Pane
function M.copy(pane)
  local item = spot(pane).item
  if item then
    outcome.show({ clipboard = item.diff or item.text }, outcome.origin(pane))
    report.notify("Copied the message.")
  end
end

---@param pane tine.Pane
function M.continue(pane)
  local action = pane.session and pane.session.info.resumeTurn
  if action then
    pane:follow()
    outcome.run(action.command, outcome.origin(pane))
  end
end

---@param pane tine.Pane
function M.to_conversation(pane)
  vim.cmd.stopinsert()
  vim.api.nvim_set_current_win(pane.view.transcript.win)
end

---With nothing typed, it goes to what the pane is waiting for.
---@param pane tine.Pane
function M.send(pane)
  if pane.draft.text:find("%S") or #pane.draft.attachments > 0 then
    conversation.send(pane, pane:take_draft())
  elseif M.shown_approval(pane) then
    pane:follow()
    M.to_conversation(pane)
  elseif not pane.session and pane.welcome and #pane.welcome.actions > 0 then
    outcome.offer("Tine", pane.welcome.actions, outcome.origin(pane))
  else
    M.continue(pane)
  end
end

---@param pane tine.Pane
function M.detach(pane)
  if not table.remove(pane.draft.attachments) then
    require("tine.cursor").remove()
  end
  pane:set_draft(pane.draft)
end

return M
