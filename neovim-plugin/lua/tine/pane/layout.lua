-- Where a pane's two windows go: beside the code, below it, in a float or in a tab page.

local config = require("tine.config")
local window = require("tine.view.window")

local M = {}

---@class tine.Placement
---@field layout tine.Layout
---@field next_to? integer The window of another pane.
---@field reuse? integer A window to take over.

M.MIN_WIDTH = 48
M.MIN_INPUT_HEIGHT = 2
---With fewer columns than this left for the code, the layout "auto" puts the pane below it.
local MIN_CODE_WIDTH = 70
local HEIGHT_BELOW = 0.55

---@param input_height integer
---@return vim.api.keyset.win_config transcript
---@return vim.api.keyset.win_config input
local function floats(input_height)
  local whole = window.centre(120, vim.o.lines)
  local height = math.max(2, whole.height - input_height - 2)
  local above = window.frame(vim.tbl_extend("force", whole, { height = height }))
  local below = window.frame(vim.tbl_extend("force", whole, { row = whole.row + height + 2, height = input_height }))
  -- Under the pickers, and under those of other plugins.
  above.zindex, below.zindex = 40, 40
  return above, below
end

---@param placement tine.Placement
---@param buf integer
---@return integer win
local function open_column(placement, buf)
  if placement.reuse then
    vim.api.nvim_win_set_buf(placement.reuse, buf)
    return placement.reuse
  elseif placement.layout == "tab" then
    return window.tab({ buf })[1]
  end
  local width = math.max(M.MIN_WIDTH, math.floor(vim.o.columns * config.get("width")))
  width = math.min(width, math.floor(vim.o.columns * math.max(0.6, config.get("width"))))
  if placement.layout == "below" or placement.layout == "auto" and vim.o.columns - width - 1 < MIN_CODE_WIDTH then
    return vim.api.nvim_open_win(
      buf,
      false,
      { split = "below", win = -1, height = math.floor(vim.o.lines * HEIGHT_BELOW) }
    )
  elseif placement.next_to then
    width = math.min(width, math.floor(vim.o.columns / 3))
    vim.api.nvim_win_set_width(placement.next_to, width)
  end
  local win = vim.api.nvim_open_win(buf, false, { split = config.get("side"), win = -1, width = width })
  window.set(win, { winfixwidth = true })
  return win
end

---@param placement tine.Placement
---@return integer transcript_win
---@return integer input_win
local function open_splits(placement)
  local win = open_column(placement, window.scratch("conversation", {}))
  local enter = placement.layout == "tab" and not placement.reuse
  local below = { split = "below", win = win, height = M.MIN_INPUT_HEIGHT }
  local opened, input_win = pcall(vim.api.nvim_open_win, window.scratch("input"), enter, below)
  if not opened then
    window.close(win)
    error(input_win, 0)
  end
  window.set(input_win, { winfixheight = true, winfixwidth = vim.wo[win].winfixwidth })
  return win, input_win
end

---With no room for a split, it floats.
---@param placement tine.Placement
---@return integer transcript_win
---@return integer input_win
function M.open(placement)
  if placement.layout ~= "float" then
    local opened, transcript_win, input_win = pcall(open_splits, placement)
    if opened then
      return transcript_win, input_win
    elseif not tostring(transcript_win):find("E36:") then
      error(transcript_win, 0)
    end
  end
  local above, below = floats(M.MIN_INPUT_HEIGHT)
  return vim.api.nvim_open_win(window.scratch("conversation", {}), false, above),
    vim.api.nvim_open_win(window.scratch("input"), true, below)
end

---@param transcript_win integer
---@param input_win integer
---@param input_height integer
function M.resize(transcript_win, input_win, input_height)
  if window.is_float(input_win) then
    local above, below = floats(input_height)
    vim.api.nvim_win_set_config(transcript_win, above)
    vim.api.nvim_win_set_config(input_win, below)
  else
    vim.api.nvim_win_set_height(input_win, input_height)
  end
end

return M
