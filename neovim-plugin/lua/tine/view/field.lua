-- Asks the user for a piece of text.

local text = require("tine.text")
local window = require("tine.view.window")

local M = {}

local SPARE_LINES = 5

---@param field tine.Field
---@param on_text fun(text?: string)
local function edit(field, on_text)
  local buf = window.scratch("field")
  local lines = text.lines(field.value)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  local area = window.centre(100, #lines + math.floor(#field.value / 100) + SPARE_LINES)
  local win = window.overlay(buf, window.frame(area, field.title, "In Normal mode: Enter accept · q cancel"))
  vim.bo[buf].filetype = "markdown"
  window.plain(win)
  -- One Esc too many would throw away what was typed.
  vim.keymap.del("n", "<Esc>", { buffer = buf })
  local accepted
  window.map(buf, {
    ["<CR>"] = function()
      accepted = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n")
      window.close(win)
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      on_text(accepted)
    end),
  })
end

---@param field tine.Field
---@param on_text fun(text?: string) Given nothing if the user cancels.
function M.ask(field, on_text)
  local prompt = text.one_line(field.title):gsub("([^?:.])$", "%1:") .. " "
  if field.multiline then
    edit(field, on_text)
  elseif field.secret then
    -- `vim.ui.input` cannot hide text, and would keep it in the input history.
    local typed, secret = pcall(vim.fn.inputsecret, { prompt = prompt, cancelreturn = vim.NIL })
    on_text(typed and secret ~= vim.NIL and secret or nil)
  else
    vim.ui.input({ prompt = prompt, default = field.value }, on_text)
  end
end

return M
