-- Draws hunks in file buffers: signs, a tint, and above each the lines that it replaced and its keys.

local keys = require("tine.review.keys")
local text = require("tine.text")

require("tine.view.highlights")()

local M = {}

local namespace = vim.api.nvim_create_namespace("tine.review")
local MAX_REMOVED_LINES = 30
---Above the signs of git plugins, and below those of diagnostics.
local PRIORITY = 9
local OFFERED = { keep = "keep", revert = "revert", comment = "comment", next = "next-change" }

---@type table<integer, true>
local marked = {}

---@param buf integer
---@param hunk tine.ReviewHunk
---@return string[][][]
local function lines_above(buf, hunk)
  local heading = { { text.one_line(hunk.label), "TineDim" } }
  for _, action in ipairs(hunk.actions) do
    if OFFERED[action.id] then
      vim.list_extend(heading, keys.hint(buf, OFFERED[action.id], action.label:lower()))
    end
  end
  local lines = { heading }
  for _, line in ipairs(vim.list_slice(hunk.removed, 1, MAX_REMOVED_LINES)) do
    -- The padding carries the colour to the window's edge.
    table.insert(lines, { { line:gsub("%z", " ") .. (" "):rep(vim.o.columns), "TineRemovedLine" } })
  end
  if #hunk.removed > MAX_REMOVED_LINES then
    table.insert(lines, { { ("… and %d more removed"):format(#hunk.removed - MAX_REMOVED_LINES), "TineDim" } })
  end
  return lines
end

---Puts virtual lines above a line, which is counted from 1 and may be past the end.
---@param buf integer
---@param line integer
---@param lines string[][][]
local function put_above(buf, line, lines)
  local count = vim.api.nvim_buf_line_count(buf)
  local options = { virt_lines = lines, virt_lines_above = line <= count }
  vim.api.nvim_buf_set_extmark(buf, namespace, math.min(line, count) - 1, 0, options)
end

---@param buf integer
---@param hunk tine.ReviewHunk
local function draw_hunk(buf, hunk)
  local count = vim.api.nvim_buf_line_count(buf)
  local options =
    { priority = PRIORITY, sign_text = hunk.line > count and "▁" or "▔", sign_hl_group = "TineRemoved" }
  if hunk.added > 0 then
    options.end_row = math.min(hunk.line + hunk.added - 1, count) - 1
    options.sign_text, options.sign_hl_group = "┃", #hunk.removed > 0 and "TineChanged" or "TineAdded"
    options.line_hl_group = "TineAddedLine"
  end
  vim.api.nvim_buf_set_extmark(buf, namespace, math.min(hunk.line, count) - 1, 0, options)
  put_above(buf, hunk.line, lines_above(buf, hunk))
end

---Neovim shows what is above a buffer's first line only once the window is scrolled up to it.
---@param win integer
function M.reveal_top(win)
  vim.api.nvim_win_call(win, function()
    if vim.fn.line("w0") == 1 then
      local above = vim.api.nvim_win_text_height(win, { start_row = 0, end_row = 0 }).fill
      vim.fn.winrestview({ topfill = math.min(above, vim.fn.winheight(0) - 1) })
    end
  end)
end

---Replaces all marks.
---@param shown table<string, integer> Buffers, by path.
---@param files tine.FileMarks[]
function M.draw(shown, files)
  local before = marked
  marked = {}
  for buf in pairs(before) do
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end
    keys.unmap(buf)
  end
  for _, file in ipairs(files) do
    local buf = shown[file.path]
    if buf and vim.api.nvim_buf_is_loaded(buf) then
      marked[buf] = true
      keys.map(buf)
      for _, note in ipairs(file.notes) do
        put_above(buf, note.line, { { { "▌ " .. text.one_line(note.text), "TineNote" } } })
      end
      for _, hunk in ipairs(file.hunks) do
        draw_hunk(buf, hunk)
      end
      vim.iter(vim.fn.win_findbuf(buf)):each(M.reveal_top)
    end
  end
end

return M
