-- Hover in a file that Tine serves: `K` keeps its usual meaning where no server has anything to say, and Enter in the
-- hover's window opens the conversation.

local server = require("tine.server")

local M = {}

---The last line of Tine's hover.
M.LINK = "`K` then `Enter` opens the conversation, as does `:Tine blame`."

local function hover()
  local tine = server.client()
  local clients = vim.lsp.get_clients({ bufnr = 0, method = "textDocument/hover" })
  local function look_up_keyword()
    vim.api.nvim_feedkeys("K", "n", false)
  end
  if #clients == 0 then
    return look_up_keyword()
  elseif #clients > 1 or clients[1] ~= tine then
    return vim.lsp.buf.hover()
  end
  local buf = vim.api.nvim_get_current_buf()
  server.request("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-16"), function(found)
    if vim.api.nvim_get_current_buf() == buf then
      (found and vim.lsp.buf.hover or look_up_keyword)()
    end
  end)
end

local function map_enter()
  local lines = vim.w["textDocument/hover"] and vim.api.nvim_buf_get_lines(0, 0, -1, false) or {}
  if vim.list_contains(lines, M.LINK) then
    vim.keymap.set("n", "<CR>", "<Cmd>close<CR><Cmd>Tine blame<CR>", { buffer = true })
  end
end

---@param buf integer
function M.attach(buf)
  vim.api.nvim_create_autocmd(
    "WinEnter",
    { group = vim.api.nvim_create_augroup("tine.hover", {}), callback = map_enter }
  )
  vim.api.nvim_buf_call(buf, function()
    local mapping = vim.fn.maparg("K", "n", false, true)
    -- Neovim maps it as soon as any server that has a hover attaches.
    if mapping.buffer == 1 and mapping.desc == "vim.lsp.buf.hover()" then
      vim.keymap.set("n", "K", hover, { buffer = buf, desc = "Hover, or else look up the keyword" })
    end
  end)
end

return M
