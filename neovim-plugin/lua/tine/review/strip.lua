-- The strip above the input: the files whose changes are neither kept nor reverted, and the comments on them.

local text = require("tine.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("tine.strip")
local MAX_ROWS = 4
local COMMANDS = { keepAll = ":Tine keep-all", send = ":Tine comments" }

---@param file tine.ReviewFile
---@param width integer
---@return string[][]
local function file_row(file, width)
  local added = file.added > 0 and " +" .. file.added or ""
  local removed = file.removed > 0 and " -" .. file.removed or ""
  return {
    { "  " .. text.fit(file.label, width - #added - #removed - 2) },
    { added, "TineAdded" },
    { removed, "TineRemoved" },
    { " " .. text.one_line(file.description), "TineDim" },
  }
end

---@param review tine.Review
---@param width integer
---@return string[][][]
local function lines_of(review, width)
  local rows = {}
  for _, comment in ipairs(review.comments) do
    table.insert(rows, { { "  " .. text.one_line(comment.label) }, { " " .. text.one_line(comment.text), "TineNote" } })
  end
  for index, file in ipairs(review.files) do
    table.insert(rows, index, file_row(file, width))
  end
  local room = math.min(MAX_ROWS, math.floor(vim.o.lines / 8))
  if #rows > room then
    local more = #rows - math.max(room - 1, 0)
    rows = vim.list_slice(rows, 1, room - 1)
    table.insert(rows, { { ("  and %d more"):format(more), "TineDim" } })
  end
  local heading = { { review.title, "TineTitle" }, { " · " .. COMMANDS[review.actions[1].id], "TineDim" } }
  table.insert(rows, 1, heading)
  return rows
end

---@param session? tine.Session
---@param buf integer The input's buffer.
---@param win integer
---@return integer height
function M.draw(session, buf, win)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local review = require("tine.review").of(session)
  if not review or review.title == "" then
    return 0
  end
  local lines = lines_of(review, vim.api.nvim_win_get_width(win) - 1)
  vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, { virt_lines = lines, virt_lines_above = true })
  return #lines
end

return M
