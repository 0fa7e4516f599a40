-- Shows read-only documents side by side.

local text = require("tine.text")
local window = require("tine.view.window")

local M = {}

---@param documents tine.Document[]
function M.open(documents)
  if #documents == 0 then
    return
  end
  local bufs = vim.tbl_map(function(document)
    return window.scratch(document.title, text.lines(document.text))
  end, documents)
  local wins, close = window.tab(bufs)
  for index, document in ipairs(documents) do
    vim.bo[bufs[index]].filetype = document.language
    window.plain(wins[index], { winbar = " " .. text.literal(document.title) .. "%=q close " })
    window.map(bufs[index], { q = close })
  end
end

return M
