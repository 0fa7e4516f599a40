-- Lets the user pick a row of a menu: with `vim.ui.select`, or beside a preview if rows have diffs.

local Block = require("tine.view.block")
local List = require("tine.view.list")
local text = require("tine.text")

local M = {}

---@param menu tine.Menu
---@return boolean
function M.has_preview(menu)
  return vim.iter(menu.rows):any(function(row)
    return row.diff ~= nil
  end)
end

---@param menu tine.Menu
---@param intro? string
---@param on_row fun(row?: tine.MenuRow)
local function with_preview(menu, intro, on_row)
  local list
  list = List.open({
    title = menu.title,
    footer = "Enter pick · ^D ^U scroll the diff · Esc cancel",
    on_close = on_row,
    on_move = function(row)
      local block = Block.new()
      -- The row again, since the list may have cut it short.
      block:row({ { row.label, "TineTitle" }, { "  " .. (row.description or ""), "TineDim" } })
      if intro and (row == menu.rows[1] or not row.diff) then
        block:markdown(intro)
        block:add("")
      end
      block:diff(row.diff or "")
      list:preview(block)
    end,
  })
  local rows = vim.tbl_map(function(row)
    return { label = row.label, description = row.description, value = row }
  end, menu.rows)
  list:set(rows, 1)
end

---@param menu tine.Menu
---@param intro? string Text for the preview, which covers the pane.
---@param on_row fun(row?: tine.MenuRow)
function M.choose(menu, intro, on_row)
  if M.has_preview(menu) then
    return with_preview(menu, intro, on_row)
  end
  -- The built-in selector blocks, so what came with the menu is drawn first.
  vim.schedule(function()
    vim.cmd.redraw()
    vim.ui.select(menu.rows, {
      prompt = text.one_line(menu.title),
      kind = "tine",
      format_item = function(row)
        return text.one_line(row.description and ("%s  · %s"):format(row.label, row.description) or row.label)
      end,
    }, on_row)
  end)
end

return M
