-- Reads and searches that follow one another fold into one row. Thinking between them goes with them.

local M = {}

---@class tine.Run
---@field first tine.Item
---@field items tine.Item[]
---@field label string
---@field open boolean

---@param item tine.Item
---@return boolean
local function is_lookup(item)
  return item.lookup ~= nil
    and not vim.list_contains(item.marks, "pinned")
    and not vim.list_contains(item.marks, "dropped")
end

---@param items tine.Item[]
---@param pane tine.Pane
---@return tine.Run
local function describe(items, pane)
  local counts, open = { read = 0, search = 0 }, false
  for _, item in ipairs(items) do
    if item.lookup then
      counts[item.lookup] = counts[item.lookup] + 1
    end
    open = open or pane.unfolded[item.id] == true
  end
  local words = {}
  if counts.read > 0 then
    table.insert(words, counts.read .. (counts.read == 1 and " read" or " reads"))
  end
  if counts.search > 0 then
    table.insert(words, counts.search .. (counts.search == 1 and " search" or " searches"))
  end
  return { first = items[1], items = items, label = "Explored " .. table.concat(words, ", "), open = open }
end

---@param items tine.Item[]
---@param pane tine.Pane
---@return table<integer, tine.Run> By the position of each item that is in one.
function M.find(items, pane)
  local found, first = {}, 1
  while items[first] do
    local last, ahead = first, first + 1
    while is_lookup(items[first]) and items[ahead] and (is_lookup(items[ahead]) or items[ahead].kind == "thinking") do
      last = is_lookup(items[ahead]) and ahead or last
      ahead = ahead + 1
    end
    if last > first then
      local run = describe(vim.list_slice(items, first, last), pane)
      for position = first, last do
        found[position] = run
      end
    end
    first = last + 1
  end
  return found
end

---@param pane tine.Pane
---@param run tine.Run
function M.toggle(pane, run)
  for _, item in ipairs(run.items) do
    pane.unfolded[item.id] = not run.open or nil
  end
  pane:draw()
end

return M
