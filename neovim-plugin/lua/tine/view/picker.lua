-- The session picker: filter, scopes, search inside conversations, preview and upkeep.

local Block = require("tine.view.block")
local List = require("tine.view.list")
local outcome = require("tine.outcome")
local report = require("tine.report")
local server = require("tine.server")

local M = {}

---@class tine.SessionPicker
---@field pane tine.Pane
---@field params tine.ListParams
---@field page tine.SessionList All pages so far.
---@field folded table<string, boolean>
---@field list tine.List
---@field cancel_list? fun() Set while a page is on its way.
---@field cancel_preview? fun()
---@field previewed? table
local Picker = {}
Picker.__index = Picker

local PAGE_SIZE = 100
local FOOTER = "Tab scope · ^F search inside · ^R rename · ^O more · ^L fold branches"

---@param pane tine.Pane
---@param row tine.SessionRow
---@return tine.Origin
local function origin_of(pane, row)
  return vim.tbl_extend("force", outcome.origin(pane), { session_id = row.id })
end

---@param pane tine.Pane
---@param row tine.SessionRow
function M.resume(pane, row)
  outcome.run(assert(outcome.find(row.actions, "open")).command, origin_of(pane, row))
end

---@return tine.ListRow[]
function Picker:rows()
  local rows, sessions, hidden_below = {}, self.page.sessions, math.huge
  for index, row in ipairs(sessions) do
    if row.depth <= hidden_below then
      local has_branches = sessions[index + 1] and sessions[index + 1].depth > row.depth
      local folded = has_branches and self.folded[row.id]
      hidden_below = folded and row.depth or math.huge
      local lead = ("  "):rep(row.depth) .. (folded and "▸ " or has_branches and "▾ " or "  ")
      local state = row.status ~= "idle" and row.status .. " · " or ""
      table.insert(rows, {
        label = lead .. (row.starred and "★ " or "") .. row.label,
        description = row.hit and row.hit.snippet or state .. row.description,
        value = row,
      })
    end
  end
  for _, action in ipairs(self.page.actions) do
    table.insert(rows, { label = "→ " .. action.label, value = action })
  end
  return rows
end

---@return integer
function Picker:scope_position()
  for position, scope in ipairs(self.page.scopes) do
    if scope.id == self.params.scope then
      return position
    end
  end
  return 1
end

---@param position integer
function Picker:draw(position)
  local scope = self.page.scopes[self:scope_position()]
  self.list.options.title = (self.params.content and "Search inside conversations" or "Sessions")
    .. (scope and " · " .. scope.label or "")
  self.list:set(self:rows(), position, "No sessions match.")
end

---@param position integer The row to select afterwards.
---@param cursor? string Adds the next page instead of starting again.
function Picker:load(position, cursor)
  if self.cancel_list then
    self.cancel_list()
  end
  local params = vim.tbl_extend("force", self.params, { cursor = cursor, limit = PAGE_SIZE })
  params.query = params.query ~= "" and params.query or nil
  self.cancel_list = server.request("tine/list", params, function(page)
    self.cancel_list = nil
    if self.list.closed then
      return
    elseif cursor then
      page.sessions, position = vim.list_extend(self.page.sessions, page.sessions), self.list:position()
    end
    for _, warning in ipairs(page.warnings) do
      if not vim.list_contains(self.page.warnings, warning) then
        report.warn(warning)
      end
    end
    self.page = page
    self:draw(position)
  end, function(message)
    self.list:close(nil)
    report.error(message)
  end)
end

---The lines around a match, with the match itself on one.
---@param block tine.Block
---@param passage tine.Passage
local function add_passage(block, passage)
  local before, after = vim.split(passage.before, "\n"), vim.split(passage.after, "\n")
  local line = { { table.remove(before) }, { passage.matched, "TineMatch" }, { table.remove(after, 1) } }
  -- The margin keeps a fence in the passage from opening a block of code.
  local margin = { "│ ", "TineDim" }
  for _, text in ipairs(before) do
    block:row({ margin, { text } })
  end
  block:row({ margin, unpack(line) })
  for _, text in ipairs(after) do
    block:row({ margin, { text } })
  end
end

---@param row? tine.SessionRow|tine.Action
function Picker:preview(row)
  if row == self.previewed then
    return
  elseif self.cancel_preview then
    self.cancel_preview()
  end
  self.previewed = row
  local function show(markdown)
    local block = Block.new()
    if row and row.hit then
      add_passage(block, row.hit.passage)
      block:add("")
    end
    block:markdown(markdown)
    if not self.list.closed then
      self.list:preview(block)
    end
  end
  if not row or row.command then
    return show("")
  end
  self.cancel_preview = server.request("tine/preview", { sessionId = row.id }, function(preview)
    show(preview.text)
  end, show)
end

---Steps aside while a row's action asks its questions, then returns.
---@param id? string The action to take. By default the user picks one.
function Picker:act(id)
  local row, position = self.list:value(), self.list:position()
  if not row or row.command then
    return
  end
  self.list:dismiss()
  local origin = origin_of(self.pane, row)
  origin.quiet = true
  origin.done = vim.schedule_wrap(function()
    self:show(position)
  end)
  local action = id and outcome.find(row.actions, id)
  if action then
    return outcome.run(action.command, origin)
  end
  local upkeep = vim.tbl_filter(function(other)
    return other.id ~= "open"
  end, row.actions)
  outcome.offer(row.label, upkeep, origin)
end

---@return table<string, function>
function Picker:keys()
  local function next_scope(by)
    return function()
      local scopes = self.page.scopes
      if #scopes > 0 then
        self.params.scope = scopes[(self:scope_position() + by - 1) % #scopes + 1].id
        self:load(1)
      end
    end
  end
  return {
    ["<Tab>"] = next_scope(1),
    ["<S-Tab>"] = next_scope(-1),
    ["<C-f>"] = function()
      self.params.content = not self.params.content
      self:load(1)
    end,
    ["<C-r>"] = function()
      self:act("rename")
    end,
    ["<C-o>"] = function()
      self:act()
    end,
    ["<C-l>"] = function()
      local row = self.list:value()
      if row then
        self.folded[row.id] = not self.folded[row.id]
        self:draw(self.list:position())
      end
    end,
  }
end

---@param position integer
function Picker:show(position)
  self.list = List.open({
    title = "Sessions",
    footer = FOOTER,
    query = self.params.query,
    keys = self:keys(),
    on_query = function(query)
      if query ~= self.params.query then
        self.params.query = query
        self:load(1)
      end
    end,
    on_move = function(row, is_last)
      self:preview(row)
      if is_last and self.page.cursor and not self.cancel_list then
        self:load(1, self.page.cursor)
      end
    end,
    on_close = function(row)
      if self.cancel_list then
        self.cancel_list()
      end
      if row and row.command then
        outcome.run(row.command, outcome.origin(self.pane))
      elseif row then
        M.resume(self.pane, row)
      end
    end,
  })
  self:load(position)
end

---@param pane tine.Pane
---@param start tine.Picker
function M.open(pane, start)
  setmetatable({
    pane = pane,
    params = { workspace = server.workspace(), query = start.query or "", scope = start.scope, content = start.content },
    page = { sessions = {}, scopes = {}, actions = {}, warnings = {} },
    folded = {},
  }, Picker):show(1)
end

return M
