-- The plugin's copy of one session: a snapshot with the updates since applied to it.

local running = require("tine.running")

---@class tine.Session
---@field id string
---@field info tine.SessionInfo
---@field items tine.Item[] An item that changes is replaced, so its identity tells whether to draw it again.
---@field positions table<string, integer>
---@field older? string
---@field seq integer
---@field status tine.Status
---@field activity string
---@field gauge tine.Gauge
---@field todos tine.Todo[]
---@field tasks tine.Task[]
---@field queue tine.QueuedPrompt[]
---@field approvals tine.Approval[]
---@field aside? tine.Aside
---@field paging? boolean Older items are on their way.
---@field syncing? boolean A snapshot is on its way.
local Session = {}
Session.__index = Session

local REPLACED_WHOLE = { "seq", "status", "activity", "gauge", "todos", "tasks", "queue", "approvals", "aside" }

---@param id string
---@return tine.Session
function Session.new(id)
  return setmetatable({ id = id, tasks = {} }, Session)
end

---@param items tine.Item[]
function Session:set_items(items)
  self.items, self.positions = items, {}
  for position, item in ipairs(items) do
    self.positions[item.id] = position
  end
  running.mark_calls(self)
end

---@param source tine.Snapshot|tine.Update
function Session:take_fields(source)
  self.info = source.session or self.info
  for _, field in ipairs(REPLACED_WHOLE) do
    self[field] = source[field] or self[field]
  end
end

---@param snapshot tine.Snapshot
function Session:load(snapshot)
  self:take_fields(snapshot)
  self:set_items(snapshot.items)
  self.older = snapshot.older
end

---@param page tine.ItemPage
function Session:prepend(page)
  self:set_items(vim.list_extend(page.items, self.items))
  self.older = page.older
end

---@param update tine.Update
function Session:apply(update)
  self:take_fields(update)
  if update.removed then
    self:set_items(vim.tbl_filter(function(item)
      return not vim.list_contains(update.removed, item.id)
    end, self.items))
  end
  local items, positions = self.items, self.positions
  for _, item in ipairs(update.items or {}) do
    positions[item.id] = positions[item.id] or #items + 1
    items[positions[item.id]] = item
  end
  for _, delta in ipairs(update.deltas or {}) do
    local at = positions[delta.id]
    if at then
      items[at] = vim.tbl_extend("force", items[at], { text = items[at].text .. delta.text })
    end
  end
  for _, marked in ipairs(update.marked or {}) do
    local at = positions[marked.id]
    if at then
      items[at] = vim.tbl_extend("force", items[at], marked)
    end
  end
  if update.tasks or update.items and #self.tasks > 0 then
    running.mark_calls(self)
  end
end

return Session
