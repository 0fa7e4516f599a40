-- Trying a prompt several ways. scripts/show-attempts tells this story on real projects too.

local expect = require("expect")

local DIFF_WINDOWS = [[#vim.tbl_filter(function(win) return vim.wo[win].diff end, vim.api.nvim_tabpage_list_wins(0))]]

local function read_scenario(project)
  if vim.env.TINE_SCENARIO then
    return vim.json.decode(table.concat(vim.fn.readfile(vim.env.TINE_SCENARIO)))
  end
  local program = vim.fs.abspath("../tests/attempts/scenarios.py")
  return vim.json.decode(project:run({ "python3", "-B", program, "small", project.folder }))
end

return function(story)
  story("three attempts are approved at once, compared in diff mode, and one is kept", function(project)
    local scenario = read_scenario(project)
    project.folder = scenario.folder
    project.env.PATH = project.env.PATH .. ":" .. vim.env.PATH
    project:script(scenario.steps)
    local editor = project:open()

    editor:command("Tine " .. scenario.command:sub(2))
    editor:shows("Allow all edits")
    editor:go_to("Allow all edits")
    editor:keys("<CR>")
    for _, result in ipairs({ "`quick-1` · **check failed**", "`plain-2` · **check passed**", "applies one" }) do
      editor:shows(result)
    end
    expect.lacks(project:read(scenario.file), scenario.kept)

    editor:go_to("→ Compare")
    editor:keys("<CR>")
    editor:wait(DIFF_WINDOWS, 2)
    editor:displays("(1 of 6)")
    editor:keys("q")
    editor:command("Tine compare 2 3")
    editor:shows(scenario.kept, "before/" .. scenario.file)
    editor:shows(scenario.other, "after/" .. scenario.file)
    editor:keys("q")

    editor:command("Tine keep 2")
    editor:pick("Keep plain-2")
    editor:shows("Discarded the worktrees")
    expect.contains(project:read(scenario.file), scenario.kept)
    expect.equal(#vim.split(vim.trim(project:run({ "git", "worktree", "list" })), "\n"), 1)
  end)
end
