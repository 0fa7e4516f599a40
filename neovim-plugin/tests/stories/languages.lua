-- Real language servers beside Tine's, and the user's place in the editor.

local expect = require("expect")
local step = require("step")

local LUA = { cmd = { vim.env.TINE_TOOLS .. "/lua/bin/lua-language-server" }, filetypes = { "lua" } }
local PYTHON = {
  cmd = { vim.fn.exepath("node"), vim.env.TINE_TOOLS .. "/pyright/node_modules/.bin/pyright-langserver", "--stdio" },
  filetypes = { "python" },
}
local CART = "local M = {}\n\n---@param prices number[]\nfunction M.total(prices)\n  return #prices\nend\n\nreturn M\n"

local function lsp(input)
  return step.call("LSP", input)
end

---Opens a file in an editor that is set up as a user would, with `vim.lsp.enable`.
local function open_with(project, server, file)
  local editor = project:open()
  local config = vim.tbl_extend("error", server, { root_dir = project.folder })
  editor:lua([[vim.lsp.config("real", ...); vim.lsp.enable("real")]], config)
  editor:command("edit " .. file)
  editor:wait("#vim.lsp.get_clients({ bufnr = 0, name = 'real' })", 1)
  return editor
end

---The last message of each request of a turn.
local function told(project)
  local turns = vim.iter(project:http("/requests")):filter(function(request)
    return request.kind == "turn"
  end)
  return turns
    :map(function(request)
      local messages = vim.json.decode(request.raw).messages
      return vim.inspect(messages[#messages])
    end)
    :totable()
end

return function(story)
  story("pyright renames in open, unsaved and closed files, and a caller that sed breaks is told", function(project)
    project:allow("Bash")
    project:write("cart.py", "def total(prices):\n    return sum(prices)\n")
    project:write("shop.py", "from cart import total\r\n\r\nprint('😀', total([1]))\r\nprint(old_mistake)\r\n")
    project:script({
      lsp({ operation = "findReferences", filePath = "cart.py", symbol = "total" }),
      lsp({ operation = "rename", filePath = "cart.py", symbol = "total", newName = "add_up" }),
      step.bash("sed -i.bak 's/(prices):/(prices, tax):/' cart.py"),
      step.say("Over."),
    })
    local editor = open_with(project, PYTHON, "cart.py")
    editor:keys("O# unsaved<Esc>")
    editor:command("Tine ask rename it")
    editor:shows("Change 2 files?")
    editor:command("Tine open")
    editor:is_in("input")
    editor:keys("<CR>y")
    editor:shows("Over.")

    project:has("shop.py", "from cart import add_up\r\n\r\nprint('😀', add_up([1]))\r\nprint(old_mistake)\r\n")
    editor:holds("cart.py", "# unsaved\ndef add_up(prices, tax):\n    return sum(prices)")
    local messages = told(project)
    expect.contains(messages[2], "cart.py:2:5: def total(prices):")
    expect.contains(messages[2], "shop.py:3:12: print(")
    expect.lacks(messages[3], "roblems")
    expect.contains(messages[4], "shop.py:3: Argument missing")
    expect.lacks(messages[4], "old_mistake")
    expect.equal(editor:get("vim.fn.buflisted('shop.py')"), 0)
  end)

  story("lua-language-server answers, formats, and finds a broken caller in a closed file", function(project)
    project:allow("Edit")
    project:write("cart.lua", CART)
    project:write("shop.lua", 'local cart = require("cart")\nprint(cart.total({ 1 }))\n')
    project:write("untidy.lua", "print(  1  )\n")
    project:script({
      lsp({ operation = "goToDefinition", filePath = "shop.lua", symbol = "total" }),
      lsp({ operation = "format", filePath = "untidy.lua" }),
      step.edit("cart.lua", "function M.total(prices)", "---@param _tax number\nfunction M.total(prices, _tax)"),
      step.say("Over."),
    })
    local editor = open_with(project, LUA, "cart.lua")
    editor:command("Tine ask add a tax")
    project:has("untidy.lua", "print(1)\n")
    editor:shows("Over.")

    local messages = told(project)
    expect.contains(messages[2], "cart.lua:4:12: function M.total(prices)")
    expect.contains(messages[4], "shop.lua:2: This function requires 2 argument(s)")
  end)

  story("a script breaks an open caller in a session's first change, and a deletion is told once", function(project)
    project:allow("Bash")
    project:write("cart.lua", CART)
    project:write("taxed.txt", (CART:gsub("function M.total%(prices", "---@param _tax number\n%0, _tax")))
    project:write("shop.lua", 'local cart = require("cart")\nprint(cart.total({ 1 }), old_mistake)\n')
    project:write("change.sh", "cp taxed.txt cart.lua\n")
    project:script({ step.bash("sh change.sh"), step.bash("rm shop.lua"), step.say("Over.") })
    local editor = open_with(project, LUA, "shop.lua")
    editor:wait("#vim.diagnostic.get(0)", 1)
    editor:ask("add a tax", "Over.")

    expect.contains(told(project)[2], "shop.lua:2: This function requires 2 argument(s)")
    expect.lacks(told(project)[2], "Undefined global")
    editor:notified("shop.lua was deleted")
    expect.equal(editor:get("seen.notifications"), { "shop.lua was deleted. Its buffer is kept." })
  end)

  story("another server's warning brings Fix in branch, at the cursor and in a selection", function(project)
    project:write("a.lua", "local a = 1\nprint(a, nowhere)\n")
    project:script({ step.say("First fix."), step.say("Second fix.") })
    local editor = open_with(project, LUA, "a.lua")
    editor:wait("#vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })", 1)
    editor:lua([[require("tine").start()]])
    editor:wait("#vim.lsp.get_clients({ bufnr = 0 })", 2)
    for keys, answer in vim.spairs({ ["2Gfwgra"] = "First fix.", ["ggVGgra"] = "Second fix." }) do
      editor:go_to("local a", "a.lua")
      editor:keys(keys)
      editor:pick("Fix in branch")
      editor:shows(answer)
      expect.contains(vim.iter(told(project)):last(), "Line 2: Undefined global `nowhere`")
    end
  end)

  story("a prompt carries the cursor until its chip is removed, and can mention the terminal", function(project)
    project:write("cart.lua", CART)
    project:script({ step.say("It counts."), step.say("It failed.") })
    local editor = project:open("cart.lua")
    editor:keys("5G")
    editor:ask("what does this function do?", "It counts.")
    expect.contains(told(project)[1], "cart.lua:5, in M.total (lines 3-6)")
    expect.lacks(project:last_request(), "LSP(")
    editor:displays("+ cart.lua:5 in M.total")

    editor:command("split | terminal echo the build $((40 + 2)) failed; cat")
    editor:displays("the build 42 failed")
    editor:command("Tine open")
    editor:is_in("input")
    editor:keys("<Esc><BS>")
    editor:ask("why? @terminal", "It failed.")
    expect.contains(told(project)[2], "the build 42 failed")
    expect.lacks(told(project)[2], "cursor")
  end)
end
