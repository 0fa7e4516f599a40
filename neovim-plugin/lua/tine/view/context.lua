-- The context view: what the next request sends, as bars and as items to pin or drop.

local Block = require("tine.view.block")
local outcome = require("tine.outcome")
local server = require("tine.server")
local text = require("tine.text")
local window = require("tine.view.window")

local M = {}

local WIDTH = 90
local LABEL_WIDTH = 20
local BAR_COLOURS = 6
local HEIGHTS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---@param tokens integer
---@return string
local function count(tokens)
  return ("%7s"):format(tokens < 1000 and tokens or ("%.1fk"):format(tokens / 1000))
end

---Whatever is not empty gets a cell.
---@param category tine.Category
---@param width integer
---@return integer
local function cells(category, width)
  return math.min(width, math.max(category.tokens > 0 and 1 or 0, math.floor(category.percent / 100 * width + 0.5)))
end

---@param position integer
---@return string
local function colour(position)
  return "TineBar" .. (position - 1) % BAR_COLOURS + 1
end

---@param block tine.Block
---@param report tine.ContextReport
---@param width integer
local function add_bars(block, report, width)
  local stacked, left = {}, width
  for position, category in ipairs(report.categories) do
    local used = math.min(left, cells(category, width))
    table.insert(stacked, { ("█"):rep(used), colour(position) })
    left = left - used
  end
  local buffer = math.min(left, cells(report.buffer, width))
  table.insert(stacked, { ("░"):rep(left - buffer) .. ("▒"):rep(buffer), "TineDim" })
  block:row(stacked)
  block:add("")

  local function add(category, cell, group)
    local figures = ("%s%s %5.1f%% "):format(
      text.pad(category.label, LABEL_WIDTH),
      count(category.tokens),
      category.percent
    )
    block:row({ { figures }, { cell:rep(cells(category, width - vim.api.nvim_strwidth(figures))), group } })
  end
  for position, category in ipairs(report.categories) do
    add(category, "█", colour(position))
  end
  add(report.free, "░", "TineDim")
  add(report.buffer, "▒", "TineDim")
end

---@param block tine.Block
---@param growth tine.GrowthPoint[]
---@param width integer
local function add_growth(block, growth, width)
  local peak, columns = 1, {}
  local room = math.max(1, math.min(#growth, width - LABEL_WIDTH))
  for position, point in ipairs(growth) do
    local column = math.ceil(position * room / #growth)
    local compaction = point.compaction or (columns[column] or {}).compaction
    peak, columns[column] = math.max(peak, point.tokens), { tokens = point.tokens, compaction = compaction }
  end
  local chunks = { { text.pad("Growth", LABEL_WIDTH) } }
  for _, point in ipairs(columns) do
    local height = HEIGHTS[math.max(1, math.ceil(point.tokens / peak * #HEIGHTS))]
    table.insert(chunks, point.compaction and { "↓", "TineWarning" } or { height, "TineBar1" })
  end
  block:row(chunks)
end

---@param report tine.ContextReport
---@param width integer
---@return tine.Block
local function draw(report, width)
  local block = Block.new()
  block:row({ { report.headline, "TineTitle" } })
  add_bars(block, report, width)
  if #report.growth > 1 then
    add_growth(block, report.growth, width)
  end
  for position, category in ipairs(report.categories) do
    if #category.items > 0 then
      block:add("")
      block:row({ { category.label, colour(position) } })
    end
    for _, item in ipairs(category.items) do
      local marks = #item.marks > 0 and (" [%s]"):format(table.concat(item.marks, ", ")) or ""
      local label = text.fit(item.label, width - 9 - #marks)
      block:row({ { count(item.tokens), "TineDim" }, { "  " .. label }, { marks, "TineKey" } }, item)
    end
  end
  return block
end

---@param report tine.ContextReport
---@param origin tine.Origin
function M.open(report, origin)
  local buf = window.scratch("context", {})
  local width = window.centre(WIDTH, 1).width
  local block = draw(report, width)
  block:fill(buf)
  local frame = window.frame(window.centre(WIDTH, #block.lines), "Context", "p pin · x drop · C compact · q close")
  local win = window.overlay(buf, frame)
  window.set(win, { cursorline = true })

  local function reload()
    server.request("tine/context", { sessionId = origin.session_id }, function(newer)
      if vim.api.nvim_buf_is_loaded(buf) then
        report, block = newer, draw(newer, width)
        block:fill(buf)
      end
    end)
  end
  local function on_item(id)
    return function()
      local item = block.targets[vim.fn.line(".")]
      local action = item and outcome.find(item.actions, id)
      if not action then
        return require("tine.report").notify(("Move to a message or a tool call to %s it."):format(id))
      end
      outcome.run(action.command, vim.tbl_extend("force", origin, { quiet = true, done = reload }))
    end
  end
  window.map(buf, {
    p = on_item("pin"),
    x = on_item("drop"),
    C = function()
      local action = outcome.find(report.actions, "compact")
      if action then
        window.close(win)
        outcome.run(action.command, origin)
      end
    end,
  })
end

return M
