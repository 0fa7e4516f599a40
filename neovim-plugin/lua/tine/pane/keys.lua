-- The pane's keys, all local to its two buffers, and the list that `g?` shows.

local Block = require("tine.view.block")
local actions = require("tine.pane.actions")
local config = require("tine.config")
local conversation = require("tine.conversation")
local text = require("tine.text")
local window = require("tine.view.window")

local M = {}

---@class tine.Binding
---@field [1] string Its name in `vim.g.tine.keys`.
---@field [2] string Its default keys.
---@field [3] string What it does.
---@field [4] fun(pane: tine.Pane)
---@field modes? string[]
---@field unless? fun(): string|false Keys to type in its place.

---@alias tine.Part "conversation"|"input"

local BOTH = { "n", "i" }

---@param direction integer
local function jump(direction)
  return function(pane)
    pane.view.transcript:jump(direction * vim.v.count1)
  end
end

---@param by integer
local function recall(by)
  return function(pane)
    pane.view.input:recall(by)
  end
end

---An arrow moves through the popup menu and the draft before it reaches the history.
---@param key string
---@param edge "^"|"$"
local function within_draft(key, edge)
  return function()
    return (vim.fn.pumvisible() == 1 or vim.fn.line(".") ~= (edge == "$" and vim.fn.line("$") or 1)) and key
  end
end

local function accept_completion()
  return vim.fn.complete_info({ "selected" }).selected ~= -1 and "<C-y>"
end

local function new_line()
  vim.api.nvim_feedkeys(vim.keycode("<C-j>"), "in", false)
end

local function next_mode(pane)
  conversation.command(pane, "/mode next")
end

local function to_input(pane)
  pane:focus()
end

local function close(pane)
  pane:close()
end

local function help()
  M.help()
end

---@type table<tine.Part, tine.Binding[]>
local bindings = {
  conversation = {
    { "enter", "<CR>", "Take a → row, open a fold, or list a message's actions", actions.enter },
    { "next_message", "]]", "Next message", jump(1) },
    { "previous_message", "[[", "Previous message", jump(-1) },
    { "open_file", "gf", "Open the file under the cursor at its line", actions.open_reference },
    { "actions", "ga", "List the message's actions", actions.offer },
    { "branch", "gb", "Branch from here", actions.on_item("branch") },
    { "rewind", "R", "Rewind to here", actions.on_item("rewind") },
    { "edit", "c", "Edit a prompt, a queued prompt or a summary", actions.on_item("edit") },
    { "send_queued", "gs", "Send a queued prompt that is held", actions.on_item("send") },
    { "pin", "p", "Pin or unpin", actions.on_item("pin") },
    { "drop", "x", "Drop from the context, or from the queue", actions.on_item("drop", "remove") },
    { "output", "o", "Open a tool's whole output", actions.on_item("output", "open") },
    { "undo", "u", "Undo a compaction", actions.on_item("undo") },
    { "copy", "gy", "Copy the message", actions.copy },
    { "review", "D", "Review the waiting edit in diff mode", actions.review },
    { "continue", "C", "Continue an interrupted turn", actions.continue },
    { "to_input", "i <Tab>", "Go to the input", to_input },
    { "stop", "<C-c>", "Stop the turn", conversation.stop },
    { "mode", "<S-Tab>", "Next permission mode", next_mode },
    { "close", "q", "Close the pane", close },
    { "help", "g?", "List these keys", help },
  },
  input = {
    { "send", "<CR>", "Send; when empty, answer or continue", actions.send, modes = BOTH, unless = accept_completion },
    { "new_line", "<C-j> <S-CR> <M-CR>", "New line", new_line, modes = { "i" } },
    { "older", "<Up>", "Older prompt", recall(1), modes = BOTH, unless = within_draft("<Up>", "^") },
    { "newer", "<Down>", "Newer prompt", recall(-1), modes = BOTH, unless = within_draft("<Down>", "$") },
    { "detach", "<BS>", "Remove the last attachment, or the cursor (Normal mode)", actions.detach },
    { "to_conversation", "<Tab>", "Go to the conversation (Normal mode)", actions.to_conversation },
    { "stop", "<C-c>", "Stop the turn", conversation.stop, modes = BOTH },
    { "mode", "<S-Tab>", "Next permission mode", next_mode, modes = BOTH },
    { "close", "q", "Close the pane (Normal mode)", close },
    { "help", "g?", "List these keys (Normal mode)", help },
  },
}

---@param binding tine.Binding
---@return string[]
local function keys_of(binding)
  local chosen = config.get("keys")[binding[1]]
  if chosen == nil then
    return vim.split(binding[2], " ")
  end
  return type(chosen) == "string" and { chosen } or chosen or {}
end

---@param part tine.Part
---@param name string
---@return tine.Binding?
local function find(part, name)
  return vim.iter(bindings[part]):find(function(binding)
    return binding[1] == name
  end)
end

---The first key of a binding, for a hint.
---@param part tine.Part
---@param name string
---@return string?
function M.name(part, name)
  return keys_of(assert(find(part, name)))[1]
end

---@return string[]
function M.problems()
  local problems = {}
  for name in pairs(config.get("keys")) do
    if not find("conversation", name) and not find("input", name) then
      table.insert(problems, ("vim.g.tine.keys.%s names no key. See :help tine-keys."):format(name))
    end
  end
  return problems
end

---@param pane tine.Pane
---@param part tine.Part
---@param buf integer
function M.map(pane, part, buf)
  for _, binding in ipairs(bindings[part]) do
    for _, key in ipairs(keys_of(binding)) do
      vim.keymap.set(binding.modes or "n", key, function()
        local instead = binding.unless and binding.unless()
        if instead then
          vim.api.nvim_feedkeys(vim.keycode(instead), "in", false)
        elseif pane.view and pane.view:whole() then
          binding[4](pane)
        end
      end, { buffer = buf, nowait = true, desc = binding[3] })
    end
  end
end

---Maps the choices of the waiting approval. They answer only from their own rows or the line below them, so that
---elsewhere `y` still yanks and `n` still searches.
---@param pane tine.Pane
---@param before tine.Approval[] The approvals that were waiting until now.
function M.map_choices(pane, before)
  local transcript = pane.view.transcript
  for _, choice in ipairs(before[1] and before[1].choices or {}) do
    vim.api.nvim_buf_del_keymap(transcript.buf, "n", choice.key)
  end
  if before[1] then
    M.map(pane, "conversation", transcript.buf)
  end
  local approval = pane.session and pane.session.approvals[1]
  if not approval then
    return
  end
  require("tine.approval").shown()
  for _, choice in ipairs(approval.choices) do
    vim.keymap.set("n", choice.key, function()
      local block, offset = transcript:at_cursor()
      if block and not (block.approval_id and block.targets[offset]) then
        return choice.key
      elseif actions.shown_approval(pane) == approval or approval.choices[1].picked ~= nil then
        vim.schedule(function()
          require("tine.approval").answer(pane.session, approval, choice)
        end)
      end
      return ""
    end, { buffer = transcript.buf, expr = true, nowait = true, desc = choice.label })
  end
end

function M.help()
  local block = Block.new()
  for _, part in ipairs({ "conversation", "input" }) do
    block:add(" In the " .. part, "TineTitle")
    for _, binding in ipairs(bindings[part]) do
      local keys = keys_of(binding)
      if #keys > 0 then
        block:row({
          { "  " .. text.pad(table.concat(keys, " ", 1, math.min(2, #keys)), 14), "TineKey" },
          { binding[3] },
        })
      end
    end
  end
  local buf = window.scratch("keys", {})
  block:fill(buf)
  window.overlay(buf, window.frame(window.centre(72, #block.lines), "Keys", "j k scroll · q close"))
end

return M
