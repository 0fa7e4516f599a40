-- One story's world: a project folder, a home, a scripted model, and the editors opened on them.

local Editor = require("editor")
local expect = require("expect")

local Project = {}
Project.__index = Project

Project.PLUGIN = vim.fn.getcwd()

function Project.new()
  local root = vim.fn.tempname()
  vim.fn.mkdir(root .. "/my 项目", "p")
  root = vim.uv.fs_realpath(root)
  local self = setmetatable({ root = root, folder = root .. "/my 项目", editors = {} }, Project)
  self.model = vim.system({ vim.env.TINE_SCRIPTED_MODEL }, {
    stdin = true,
    stdout = function(_, line)
      self.url = self.url or line and vim.trim(line)
    end,
  })
  expect.eventually(function()
    return self.url ~= nil
  end, true)
  vim.fn.mkdir(root .. "/bin")
  vim.uv.fs_symlink(vim.env.TINE_BIN, root .. "/bin/tine")
  self.env = {
    HOME = root,
    TINE_HOME = root .. "/tine",
    PATH = root .. "/bin:/usr/bin:/bin",
    ANTHROPIC_BASE_URL = self.url,
    ANTHROPIC_API_KEY = "test-key",
    -- So that a turn which a story leaves running ends with its editor.
    TINE_RECONNECT_SECONDS = "0",
  }
  return self
end

function Project:http(route, body)
  local command = { "curl", "--silent", "--fail-with-body", self.url .. route }
  local result = vim.system(vim.list_extend(command, body and { "--data-binary", "@-" } or {}), { stdin = body }):wait()
  assert(result.code == 0, result.stdout)
  return vim.json.decode(result.stdout)
end

function Project:script(steps)
  self:http("/script", vim.json.encode(steps))
end

function Project:release(gate)
  self:http("/release/" .. gate, "")
end

---The body of the last request that the model got for a turn.
function Project:last_request()
  local last = vim.iter(self:http("/requests")):rfind(function(request)
    return request.kind == "turn"
  end)
  return last and last.raw or ""
end

function Project:path(name)
  return vim.fs.normalize(self.folder .. "/" .. name)
end

function Project:write(name, text)
  vim.fn.mkdir(vim.fs.dirname(self:path(name)), "p")
  local file = assert(io.open(self:path(name), "wb"))
  file:write(text)
  file:close()
end

function Project:read(name)
  local file = io.open(self:path(name), "rb")
  if file then
    local text = file:read("*a")
    file:close()
    return text
  end
end

function Project:has(name, text)
  expect.eventually(function()
    return self:read(name)
  end, text)
end

---Puts a shell script on the editor's PATH.
function Project:program(name, script)
  vim.fn.delete(self:path("../bin/" .. name))
  self:write("../bin/" .. name, "#!/bin/sh\n" .. script .. "\n")
  vim.fn.setfperm(self:path("../bin/" .. name), "rwx------")
end

function Project:allow(...)
  self:write("../tine/settings.json", vim.json.encode({ permissions = { allow = { ... } } }))
end

function Project:run(command, folder)
  local result = vim.system(command, { cwd = folder or self.folder, env = self.env, text = true }):wait()
  assert(result.code == 0, result.stderr)
  return result.stdout
end

---Opens an editor that does not have the plugin yet.
function Project:open_bare(...)
  local editor = Editor.start(self.folder, self.env, { ... })
  table.insert(self.editors, editor)
  return editor
end

function Project:open(...)
  return self:open_bare("--cmd", ("lua vim.opt.runtimepath:prepend(%q)"):format(Project.PLUGIN), ...)
end

function Project:running_editors()
  return vim.tbl_filter(function(editor)
    return editor.channel ~= nil
  end, self.editors)
end

function Project:assert_no_errors()
  for _, editor in ipairs(self:running_editors()) do
    local messages = editor:get("vim.fn.execute('messages')")
    expect.lacks(messages, "traceback")
    expect.equal(messages:match("%f[%w]E%d+:[^\n]*"), nil)
  end
  expect.equal(self:http("/refusals"), {})
end

function Project:describe()
  local parts = {}
  for _, editor in ipairs(self:running_editors()) do
    table.insert(parts, select(2, pcall(editor.screen, editor)))
    local rest = "vim.fn.execute('messages') .. vim.inspect({ seen.notifications, seen.menu and seen.menu.labels })"
    table.insert(parts, select(2, pcall(editor.get, editor, rest)))
  end
  return table.concat(parts, "\n")
end

function Project:remove()
  for _, editor in ipairs(self:running_editors()) do
    vim.fn.jobstop(editor.channel)
    vim.fn.jobwait({ editor.channel }, expect.TIMEOUT_MS)
  end
  self.model:write(nil)
  self.model:wait(expect.TIMEOUT_MS)
  vim.fn.delete(self.root, "rf")
end

return Project
