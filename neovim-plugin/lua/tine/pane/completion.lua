-- Completes `/` and `@` in the input, as they are typed, in the built-in popup menu.

local server = require("tine.server")
local text = require("tine.text")

local M = {}

local DESCRIPTION_WIDTH = 50

---@return string
local function before_cursor()
  local line, column = unpack(vim.api.nvim_win_get_cursor(0))
  return table.concat(vim.api.nvim_buf_get_text(0, 0, 0, line - 1, column, {}), "\n")
end

---@param found tine.Completions
local function offer(found)
  local items = vim.tbl_map(function(item)
    -- `equal` keeps the server's choice and order, which Neovim would otherwise filter by prefix.
    return { word = item.text, menu = text.fit(item.description, DESCRIPTION_WIDTH), equal = 1 }
  end, found.items)
  if #items > 0 or vim.fn.pumvisible() == 1 then
    vim.fn.complete(vim.fn.col(".") - #found.replace, items)
  end
end

---@param pane tine.Pane
---@param buf integer
function M.attach(pane, buf)
  vim.bo[buf].completeopt = "menuone,noselect"
  local asked, cancel
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = buf,
    callback = function()
      local typed = before_cursor()
      local choosing = vim.fn.complete_info({ "selected" }).selected ~= -1
      local repeated = typed == asked
      asked = typed
      if repeated or choosing or not server.client() or not (typed:find("^/[^\n]*$") or typed:find("@%S*$")) then
        return
      elseif cancel then
        cancel()
      end
      local params = { sessionId = pane.session and pane.session.id, workspace = server.workspace(), text = typed }
      cancel = server.request("tine/complete", params, function(found)
        if vim.api.nvim_get_current_buf() == buf and vim.fn.mode() == "i" and before_cursor() == typed then
          offer(found)
        end
      end)
    end,
  })
end

return M
