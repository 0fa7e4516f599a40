-- The conversation buffer. It rewrites only the lines that changed, and keeps the user's place and open folds.

local markdown = require("tine.view.markdown")
local text = require("tine.text")
local window = require("tine.view.window")

---The buffer ends with an empty line that belongs to no block. A cursor there follows the stream.
---@class tine.Transcript
---@field buf integer
---@field win integer
---@field blocks tine.Block[]
---@field width? integer The window's, when it was last drawn.
---@field tops integer[] The number of lines above each block.
local Transcript = {}
Transcript.__index = Transcript

---@type table<integer, tine.Transcript>
local by_buffer = setmetatable({}, { __mode = "v" })

---@param buf integer
---@param win integer
---@return tine.Transcript
function Transcript.new(buf, win)
  local self = setmetatable({ buf = buf, win = win, blocks = {}, tops = {} }, Transcript)
  by_buffer[buf] = self
  vim.b[buf].tine = true
  markdown.attach(win, {
    foldenable = true,
    foldlevel = 0,
    foldminlines = 1,
    foldtext = "v:lua.require'tine.pane.transcript'.foldtext()",
    statuscolumn = " ",
    statusline = " ",
    winhighlight = "Folded:TineFold",
  })
  return self
end

---@param run function
function Transcript:call(run)
  return vim.api.nvim_win_call(self.win, run)
end

---@param line integer
---@return tine.Block? block
---@return integer offset The line's number in the block.
function Transcript:block_at(line)
  local low, high = 1, #self.blocks
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if self.tops[middle] < line then
      low = middle
    else
      high = middle - 1
    end
  end
  local block, offset = self.blocks[low], line - (self.tops[low] or 0)
  return block and offset <= #block.lines and block or nil, offset
end

---@return tine.Block? block
---@return integer offset
function Transcript:at_cursor()
  return self:block_at(vim.api.nvim_win_get_cursor(self.win)[1])
end

---@return tine.Chunk[]|string
function Transcript.foldtext()
  local self = by_buffer[vim.api.nvim_get_current_buf()]
  local block = self and self:block_at(vim.v.foldstart)
  if not block or not block.fold then
    return vim.fn.foldtext()
  end
  local state, title, remarks = unpack(block.fold)
  -- A long answer shares the line with its question.
  remarks = { remarks and text.fit(remarks[1], math.floor(vim.api.nvim_win_get_width(0) / 2)) or "" }
  local room = vim.api.nvim_win_get_width(0) - 1 - vim.api.nvim_strwidth(state[1] .. remarks[1] .. " ▸")
  return {
    state,
    { text.fit(title[1], room), title[2] or "TineFold" },
    { remarks[1], "TineKey" },
    { " ▸", "TineDim" },
  }
end

---@return boolean
function Transcript:following()
  return vim.api.nvim_win_get_cursor(self.win)[1] == vim.api.nvim_buf_line_count(self.buf)
end

function Transcript:to_end()
  vim.api.nvim_win_set_cursor(self.win, { vim.api.nvim_buf_line_count(self.buf), 0 })
  self:call(function()
    vim.cmd("noautocmd normal! zb")
  end)
end

---@return boolean
function Transcript:near_top()
  local top = vim.fn.line("w0", self.win)
  return top == 1 or not self:following() and top <= vim.api.nvim_win_get_height(self.win)
end

---@param key string
---@return integer? position
function Transcript:find(key)
  for position, block in ipairs(self.blocks) do
    if block.key == key then
      return position
    end
  end
end

---@param id string
function Transcript:reveal(id)
  local position = self:find(id)
  if position then
    vim.api.nvim_win_set_cursor(self.win, { self.tops[position] + self.blocks[position].head, 0 })
    self:call(function()
      vim.cmd("normal! zvzz")
    end)
  end
end

---Moves the cursor by this many messages, or to the end after the last one.
---@param count integer
function Transcript:jump(count)
  local line, forward = vim.api.nvim_win_get_cursor(self.win)[1], count > 0
  local stops = {}
  for position, block in ipairs(self.blocks) do
    local stop = block.message and self.tops[position] + block.message
    if stop and stop ~= line and (stop > line) == forward then
      table.insert(stops, stop)
    end
  end
  local target = stops[forward and count or #stops + count + 1]
  vim.cmd(("normal! %dG"):format(target or forward and vim.api.nvim_buf_line_count(self.buf) or 1))
end

---Replaces the lines after line `from`, up to line `to`.
---@param from integer
---@param to integer
---@param lines string[]
function Transcript:set_lines(from, to, lines)
  if from == to then
    -- A fold swallows lines that the API inserts just above it, and a single line appended in Insert mode.
    vim.fn.append(from, { "", "" })
    to = from + 2
  end
  vim.api.nvim_buf_set_lines(self.buf, from, to, false, lines)
end

---@param top integer
---@param block tine.Block
---@param open? boolean
function Transcript:insert(top, block, open)
  self:set_lines(top, top, block.lines)
  block:paint(self.buf, top)
  if block.fold then
    -- Manual folds, because computed ones are not updated while the user is in Insert mode.
    local range = ("%d,%d"):format(top + block.head, top + #block.lines)
    vim.cmd(range .. "fold" .. (open and " | " .. range .. "foldopen" or ""))
  end
end

---@param top integer
---@param block tine.Block
function Transcript:erase(top, block)
  block:unpaint(self.buf, top)
  self:set_lines(top, top + #block.lines, {})
end

---@param top integer
---@param old tine.Block
---@param new tine.Block
function Transcript:replace(top, old, new)
  local same = 0
  while old.lines[same + 1] and old.lines[same + 1] == new.lines[same + 1] do
    same = same + 1
  end
  if same == #old.lines and same == #new.lines and not old.fold == not new.fold then
    new.marks, new.has_table = old.marks, old.has_table
    return
  elseif old.fold or new.fold then
    local open = old.fold and vim.fn.foldclosed(top + old.head) == -1
    self:erase(top, old)
    return self:insert(top, new, open)
  end
  old:unpaint(self.buf, top, same)
  self:set_lines(top + same, top + #old.lines, vim.list_slice(new.lines, same + 1))
  new:paint(self.buf, top, vim.list_slice(old.marks or {}, 1, same))
end

---@param blocks tine.Block[]
function Transcript:rewrite(blocks)
  local old, next_old, top, tops, to_come = self.blocks, 1, 0, {}, {}
  for _, block in ipairs(blocks) do
    to_come[block.key] = true
  end
  local function erase_those_gone()
    while old[next_old] and not to_come[old[next_old].key] do
      self:erase(top, old[next_old])
      next_old = next_old + 1
    end
  end
  for position, block in ipairs(blocks) do
    erase_those_gone()
    local standing = old[next_old]
    if standing and standing.key == block.key then
      next_old = next_old + 1
      if standing ~= block then
        self:replace(top, standing, block)
      end
    else
      self:insert(top, block)
    end
    to_come[block.key], tops[position], top = nil, top, top + #block.lines
  end
  erase_those_gone()
  self.blocks, self.tops = blocks, tops
end

---Whether a table is padded depends on the room that it has.
function Transcript:fit_tables()
  local width = vim.api.nvim_win_get_width(self.win)
  if width == self.width then
    return
  end
  self.width = width
  for position, block in ipairs(self.blocks) do
    if block.has_table then
      markdown.paint(self.buf, self.tops[position], block)
    end
  end
end

---Gives a function that tells where this line is after a rewrite.
---@param line integer
---@return fun(): integer?
function Transcript:track(line)
  local block, offset = self:block_at(line)
  return function()
    local position = block and self:find(block.key)
    if block and position then
      local now = self.blocks[position]
      return self.tops[position] + math.max(1, math.min(offset + (now.head or 0) - (block.head or 0), #now.lines))
    end
  end
end

---@param blocks tine.Block[]
function Transcript:draw(blocks)
  local following = self:following()
  self:call(function()
    local view = vim.fn.winsaveview()
    local cursor, top = self:track(view.lnum), self:track(view.topline)
    vim.bo[self.buf].modifiable = true
    -- A plugin of the user's may have chosen another method, under which no fold can be made.
    if vim.wo.foldmethod ~= "manual" then
      window.set(self.win, { foldmethod = "manual" })
    end
    self:rewrite(blocks)
    self:fit_tables()
    vim.bo[self.buf].modifiable = false
    if not following then
      view.lnum, view.topline = cursor() or vim.fn.line("."), top() or vim.fn.line("w0")
      vim.fn.winrestview(view)
    end
  end)
  if following then
    self:to_end()
  end
end

return Transcript
