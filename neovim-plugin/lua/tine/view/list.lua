-- Floats for choosing a row: the rows, a preview of the chosen one and, if wanted, a line to type in.

local Block = require("tine.view.block")
local text = require("tine.text")
local window = require("tine.view.window")

---@class tine.ListRow
---@field label string
---@field description? string
---@field value any

---@class tine.ListOptions
---@field title string
---@field footer string
---@field query? string Gives it a line to type in.
---@field on_query? fun(query: string)
---@field on_move fun(value: any, is_last: boolean)
---@field on_close fun(value: any) Given nothing if no row was picked.
---@field keys? table<string, function>

---@class tine.List
---@field options tine.ListOptions
---@field rows tine.ListRow[]
---@field empty string Shown when there are no rows.
---@field bufs table<string, integer>
---@field wins table<string, integer>
---@field home integer
---@field group integer
---@field closed? boolean
local List = {}
List.__index = List

local SIDE_BY_SIDE_COLUMNS = 140

---@return table<string, vim.api.keyset.win_config>
function List:frames()
  local options = self.options
  local whole = window.centre(180, 40)
  local frames, rows, preview = {}, vim.deepcopy(whole), vim.deepcopy(whole)
  if options.query then
    frames.query = window.frame(vim.tbl_extend("force", whole, { height = 1 }), options.title)
    rows.row, rows.height = whole.row + 3, math.max(1, whole.height - 3)
  end
  if vim.o.columns >= SIDE_BY_SIDE_COLUMNS then
    rows.width = math.floor(whole.width / 2)
    preview.row, preview.height = rows.row, rows.height
    preview.col, preview.width = rows.col + rows.width + 2, whole.width - rows.width - 2
  else
    local room = rows.height - 2
    rows.height = math.max(1, math.min(math.floor(room / 2), options.query and room or #self.rows))
    preview.row, preview.height = rows.row + rows.height + 2, math.max(1, room - rows.height)
  end
  frames.rows = window.frame(rows, not options.query and options.title or nil, options.footer)
  frames.preview = window.frame(preview)
  return frames
end

function List:draw()
  for name, frame in pairs(self:frames()) do
    vim.api.nvim_win_set_config(self.wins[name], frame)
  end
  local function longest(field)
    return vim.iter(self.rows):fold(0, function(most, row)
      return math.max(most, vim.api.nvim_strwidth(text.one_line(row[field] or "")))
    end)
  end
  local width = vim.api.nvim_win_get_width(self.wins.rows)
  local column = math.min(longest("label"), math.max(math.floor(width / 2), width - longest("description") - 3))
  local block = Block.new()
  for _, row in ipairs(self.rows) do
    local label = text.pad(row.label, row.description and column or width - 2)
    block:row({ { " " .. label .. " " }, { row.description and " " .. row.description or "", "TineDim" } })
  end
  if #self.rows == 0 then
    block:row({ { " " .. self.empty, "TineDim" } })
  end
  block:fill(self.bufs.rows)
end

---@return integer
function List:position()
  return vim.api.nvim_win_get_cursor(self.wins.rows)[1]
end

---@return any
function List:value()
  local row = self.rows[self:position()]
  return row and row.value
end

---@param position integer
function List:select(position)
  position = math.max(1, math.min(position, #self.rows))
  vim.api.nvim_win_set_cursor(self.wins.rows, { position, 0 })
  self.options.on_move(self:value(), position == #self.rows)
end

---@param rows tine.ListRow[]
---@param position integer
---@param empty? string
function List:set(rows, position, empty)
  self.rows, self.empty = rows, empty or ""
  self:draw()
  self:select(position)
end

---@param block tine.Block
function List:preview(block)
  if vim.bo[self.bufs.preview].filetype == "" then
    require("tine.view.markdown").attach(self.wins.preview)
  end
  block:fill(self.bufs.preview)
  vim.api.nvim_win_set_cursor(self.wins.preview, { 1, 0 })
end

---Closes it without calling `on_close`.
function List:dismiss()
  self.closed = true
  vim.api.nvim_del_augroup_by_id(self.group)
  local inside = vim.list_contains(vim.tbl_values(self.wins), vim.api.nvim_get_current_win())
  vim.cmd.stopinsert()
  if inside and vim.api.nvim_win_is_valid(self.home) then
    vim.api.nvim_set_current_win(self.home)
  end
  vim.iter(vim.tbl_values(self.wins)):each(window.close)
end

---@param value any
function List:close(value)
  if not self.closed then
    self:dismiss()
    self.options.on_close(value)
  end
end

---@param buf integer
function List:map(buf)
  local function step(by)
    return function()
      self:select(self:position() + by)
    end
  end
  local function scroll(key)
    return function()
      vim.api.nvim_win_call(self.wins.preview, function()
        vim.cmd.normal({ vim.keycode(key), bang = true })
      end)
    end
  end
  local function cancel()
    self:close(nil)
  end
  local keys = {
    ["<CR>"] = function()
      if self:value() then
        self:close(self:value())
      end
    end,
    ["<Esc>"] = cancel,
    ["<C-c>"] = cancel,
    ["<C-n>"] = step(1),
    ["<Down>"] = step(1),
    ["<C-p>"] = step(-1),
    ["<Up>"] = step(-1),
    ["<C-d>"] = scroll("<C-d>"),
    ["<C-u>"] = scroll("<C-u>"),
  }
  window.map(buf, vim.tbl_extend("force", keys, self.options.keys or {}), { "n", "i" })
  window.map(buf, { q = cancel, j = step(1), k = step(-1) })
end

---@param options tine.ListOptions
---@return tine.List
function List.open(options)
  local self = setmetatable({ options = options, rows = {}, empty = "", bufs = {}, wins = {} }, List)
  self.home = vim.api.nvim_get_current_win()
  local focus = options.query and "query" or "rows"
  for name, frame in pairs(self:frames()) do
    frame.focusable, frame.zindex = name == focus, 50
    self.bufs[name] = window.scratch(name, name ~= "query" and {} or nil)
    self.wins[name] = vim.api.nvim_open_win(self.bufs[name], false, frame)
    window.plain(self.wins[name], { wrap = name == "preview", winbar = "" })
  end
  window.set(self.wins.rows, { cursorline = true, cursorlineopt = "line", winhighlight = "CursorLine:TineSelected" })
  local buf = self.bufs[focus]
  vim.api.nvim_set_current_win(self.wins[focus])
  self:map(buf)

  self.group = vim.api.nvim_create_augroup("tine.list." .. buf, {})
  local function on(events, buffer, callback)
    vim.api.nvim_create_autocmd(events, { group = self.group, buffer = buffer, callback = callback })
  end
  local close_soon = vim.schedule_wrap(function()
    self:close(nil)
  end)
  on({ "WinLeave", "BufWipeout" }, buf, function()
    close_soon()
  end)
  on("VimResized", nil, function()
    self:draw()
  end)
  if options.query then
    window.set(self.wins.query, { statuscolumn = "%#TineKey# > ", numberwidth = 3 })
    vim.api.nvim_buf_set_lines(buf, 0, -1, false, { text.one_line(options.query) })
    on({ "TextChanged", "TextChangedI", "TextChangedP" }, buf, function()
      options.on_query(vim.api.nvim_buf_get_lines(buf, 0, 1, false)[1])
    end)
    vim.cmd("startinsert!")
  else
    on("CursorMoved", buf, function()
      self:select(self:position())
    end)
    vim.cmd.stopinsert()
  end
  return self
end

return List
