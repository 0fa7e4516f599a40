-- Draws the Markdown of blocks. It changes no text, and leaves the job to a plugin that the user has for it.

local code = require("tine.view.markdown.code")
local inline = require("tine.view.markdown.inline")
local tables = require("tine.view.markdown.table")
local window = require("tine.view.window")

local M = {}

local namespace = vim.api.nvim_create_namespace("tine.markdown")
local NONE = {}
local CODE = { { 0, { line_hl_group = "TineCode" } } }

---@type table<integer, { win: integer, languages: table<string, true> }> The buffers that are drawn here.
local drawn = {}

---@return boolean
local function is_left_to_others()
  return not require("tine.config").get("markdown")
    or (package.loaded["render-markdown"] or vim.g.loaded_render_markdown or package.loaded.markview) ~= nil
end

---Makes a window's buffer one of Markdown.
---@param win integer
---@param options? table<string, any> For the window.
function M.attach(win, options)
  local buf = vim.api.nvim_win_get_buf(win)
  vim.api.nvim_win_call(win, function()
    -- This may load a plugin that waits for its first Markdown buffer.
    vim.bo[buf].filetype = "markdown"
    if is_left_to_others() then
      return vim.treesitter.start(buf, "markdown")
    end
    -- Tree-sitter would also hide marks in prompts and in titles, such as those of `__init__.py`.
    vim.treesitter.stop(buf)
    code.start()
    drawn[buf] = { win = win, languages = {} }
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buf,
      callback = function()
        drawn[buf] = nil
      end,
    })
  end)
  window.plain(win, vim.tbl_extend("force", options or {}, { conceallevel = drawn[buf] and 2 or 0 }))
end

---@param buf integer
---@param line string
---@return tine.Extmark[]
local function fence_marks(buf, line)
  local language = line:lower():match("^ *[`~]+%s*([%w_+#-]+)")
  if language and not drawn[buf].languages[language] then
    drawn[buf].languages[language] = true
    vim.api.nvim_win_call(drawn[buf].win, function()
      code.add(language)
    end)
  end
  local fence = language == "text" and line or line:match("^ *[`~]+")
  return { inline.hide(0, #fence), CODE[1] }
end

---@param buf integer
---@param block tine.Block
---@return tine.Extmark[][] By row.
local function marks_of(buf, block)
  local lines, kinds, marks = block.lines, block.kinds, {}
  while #marks < #lines do
    local row = #marks + 1
    if
      kinds[row] == "prose"
      and kinds[row + 1] == "prose"
      and lines[row]:find("|")
      and tables.is_rule(lines[row + 1])
    then
      local last = row + 1
      while kinds[last + 1] == "prose" and lines[last + 1]:find("|") do
        last = last + 1
      end
      local room = vim.api.nvim_win_get_width(drawn[buf].win) - 1
      vim.list_extend(marks, tables.marks(vim.list_slice(lines, row, last), room))
      block.has_table = true
    elseif kinds[row] == "prose" then
      marks[row] = inline.marks(lines[row])
    elseif kinds[row] == "fence" then
      marks[row] = fence_marks(buf, lines[row])
    else
      marks[row] = kinds[row] == "code" and CODE or NONE
    end
  end
  return marks
end

---@param buf integer
---@param from integer The number of lines above the first.
---@param to integer
function M.unpaint(buf, from, to)
  vim.api.nvim_buf_clear_namespace(buf, namespace, from, to)
end

---@param buf integer
---@param top integer The number of lines above the block.
---@param block tine.Block
---@param painted? tine.Extmark[][] What its first rows have in the buffer already.
function M.paint(buf, top, block, painted)
  if not drawn[buf] or not vim.api.nvim_win_is_valid(drawn[buf].win) then
    return
  end
  block.marks = marks_of(buf, block)
  for row, marks in ipairs(block.marks) do
    if not (painted and vim.deep_equal(painted[row], marks)) then
      M.unpaint(buf, top + row - 1, top + row)
      for _, mark in ipairs(marks) do
        vim.api.nvim_buf_set_extmark(buf, namespace, top + row - 1, mark[1], mark[2])
      end
    end
  end
end

return M
