-- The conversation buffer under arbitrary changes.

local expect = require("expect")

local SHUFFLE = [[
  local Block, Transcript = require("tine.view.block"), require("tine.pane.transcript")
  local buf = require("tine.view.window").scratch("conversation", {})
  local transcript = Transcript.new(buf, vim.api.nvim_open_win(buf, false, { split = "right" }))
  math.randomseed(7)
  local blocks, open = {}, {}
  local function block(key)
    local made = Block.new(key)
    for _ = 1, math.random(0, 1) do made:add("") end
    made:add("head " .. key)
    made.head = #made.lines
    for _ = 1, math.random(0, 3) do made:add("body " .. math.random(2)) end
    made.fold = #made.lines > made.head and math.random(3) > 1 and { { "✓ " }, { key } } or nil
    open[key] = made.fold and open[key] or nil
    return made
  end
  for step = 1, 400 do
    blocks = vim.list_slice(blocks)
    local at, change = math.random(#blocks + 1), math.random(4)
    if change == 1 and blocks[at] then
      table.remove(blocks, at)
    elseif change == 2 and blocks[at] then
      blocks[at] = block(blocks[at].key)
    elseif #blocks < 12 then
      table.insert(blocks, at, block("block " .. step))
    end
    transcript:draw(blocks)
    local line = 0
    for _, drawn in ipairs(blocks) do
      for offset, text in ipairs(drawn.lines) do
        line = line + 1
        local folded = drawn.fold ~= nil and offset >= drawn.head
        local wanted = { text, folded and 1 or 0, folded and not open[drawn.key] and line - offset + drawn.head or -1 }
        local actual = transcript:call(function()
          return { vim.fn.getline(line), vim.fn.foldlevel(line), vim.fn.foldclosed(line) }
        end)
        if not vim.deep_equal(actual, wanted) then
          return { step = step, change = change, line = line, actual = actual, wanted = wanted }
        end
      end
      if drawn.fold and math.random(20) == 1 then
        open[drawn.key] = true
        transcript:call(function() vim.cmd(line .. "foldopen") end)
      end
    end
    if vim.api.nvim_buf_line_count(buf) ~= line + 1 or not transcript:following() then
      return { step = step, lost = "the last line" }
    end
  end
]]

return function(story)
  story("lines and folds match their blocks after any change, also in Insert mode", function(project)
    for _, keys in ipairs({ "", "i" }) do
      local editor = project:open()
      editor:keys(keys)
      expect.equal(editor:lua(SHUFFLE), nil)
    end
  end)
end
