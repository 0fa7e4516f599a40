-- The overlay that answers a side question. Closing it leaves the turn running.

local Block = require("tine.view.block")
local window = require("tine.view.window")

local M = {}

---@type { id: string, buf: integer, win: integer, block?: tine.Block, drawn?: tine.Aside }?
local shown

---It keeps its top as it grows.
---@param height integer
local function frame(height)
  local area = window.centre(80, 30)
  area.height = math.min(area.height, height)
  return window.frame(area, "By the way", "Enter take a → row · Esc close")
end

---@param aside? tine.Aside
function M.update(aside)
  if
    not (aside and shown and shown.id == aside.id and shown.drawn ~= aside and vim.api.nvim_win_is_valid(shown.win))
  then
    return
  end
  local block = Block.new()
  block:plain(aside.question, "TineYou")
  block:add("")
  block:markdown(aside.answer)
  if not aside.done then
    block:add("…", "TineDim")
  elseif #aside.actions > 0 then
    block:add("")
    for _, action in ipairs(aside.actions) do
      block:row({ { "→ " .. action.label, "TineButton" } }, action)
    end
  end
  block:fill(shown.buf)
  shown.block, shown.drawn = block, aside
  local height = vim.api.nvim_win_text_height(shown.win, {}).all
  vim.api.nvim_win_set_config(shown.win, frame(height))
end

---@param aside tine.Aside
---@param origin tine.Origin
function M.open(aside, origin)
  local buf = window.scratch("aside", {})
  local win = window.overlay(buf, frame(1))
  require("tine.view.markdown").attach(win)
  local this = { id = aside.id, buf = buf, win = win }
  shown = this
  M.update(aside)
  -- Part of the answer may have come ahead of the outcome.
  M.update(origin.pane.session and origin.pane.session.aside)
  window.map(buf, {
    ["<CR>"] = function()
      local action = this.block.targets[vim.fn.line(".")]
      if action then
        window.close(win)
        require("tine.outcome").run(action.command, origin)
      end
    end,
  })
end

return M
