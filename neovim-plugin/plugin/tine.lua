-- Defines `:Tine` and the <Plug> maps. Nothing else is loaded until one of them is used.

if vim.g.loaded_tine then
  return
end
vim.g.loaded_tine = true

vim.api.nvim_create_user_command("Tine", function(call)
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.notify("Tine needs Neovim 0.11 or later.", vim.log.levels.WARN)
  end
  require("tine.command").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Talk to the Tine coding agent",
  complete = function(word, line, column)
    return require("tine.command").complete(word, line:sub(1, column))
  end,
})

local function plug(mode, name, keys)
  vim.api.nvim_set_keymap(mode, "<Plug>(tine-" .. name .. ")", keys, { noremap = true, silent = true })
end

for name in ("open toggle new continue resume search branch tree context rewind changes running stop"):gmatch("%S+") do
  plug("n", name, "<Cmd>Tine " .. name .. "<CR>")
end
for name in ("keep-all next-change previous-change"):gmatch("%S+") do
  plug("n", name, "<Cmd>Tine " .. name .. "<CR>")
end
for name in ("keep revert comment edit-here ask ask-in-branch fix-in-branch attach blame"):gmatch("%S+") do
  plug("n", name, "<Cmd>Tine " .. name .. "<CR>")
  plug("x", name, ":Tine " .. name .. "<CR>")
end
