--- The `:Gpulint` command.
local M = {}

---@return vim.lsp.Client?
local function current_client()
  return vim.lsp.get_clients({ name = 'gpulint', bufnr = 0 })[1]
end

--- Starts the command line.
---@param arguments string[]
---@param input string[]?
---@param on_exit fun(result: vim.SystemCompleted)?
---@return vim.SystemObj?
local function start(arguments, input, on_exit)
  local program = require('gpulint').program()
  if vim.fn.executable(program) == 0 then
    vim.notify(program .. ' was not found: see :checkhealth gpulint', vim.log.levels.ERROR)
    return
  end
  local options = { stdin = input, text = true, env = { NO_COLOR = '1' } }
  local command = vim.list_extend({ program }, arguments)
  return vim.system(command, options, on_exit and vim.schedule_wrap(on_exit))
end

--- Runs the command line, and shows what it prints in a new window.
---@param arguments string[]
---@param input string[]?
local function show(arguments, input)
  start(arguments, input, function(result)
    local lines = vim.split(result.stdout .. result.stderr, '\n', { trimempty = true })
    require('gpulint.page').open(lines)
  end)
end

---@type table<string, fun(command: vim.api.keyset.create_user_command.command_args)>
local subcommands = {}

function subcommands.doctor()
  show({ 'doctor' })
end

---@return vim.lsp.Client?
local function attached_client()
  local client = current_client()
  if not client then
    vim.notify('gpulint is not attached to this buffer', vim.log.levels.ERROR)
  end
  return client
end

function subcommands.report()
  local client = attached_client()
  if not client then
    return
  end
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim lists only the standard methods)
  client:request('gpulint/report', { uri = vim.uri_from_bufnr(0) }, function(failure, report)
    if report then
      require('gpulint.report').show(report, client)
    else
      vim.notify(failure and failure.message or 'gpulint has no report', vim.log.levels.ERROR)
    end
  end, 0)
end

---@param rule string
local function explain_rule(rule)
  start({ 'explain', '--', rule }, nil, function(result)
    if result.code ~= 0 then
      vim.notify(vim.trim(result.stderr), vim.log.levels.ERROR)
      return
    end
    local page = require('gpulint.page').open(vim.split(result.stdout, '\n', { trimempty = true }))
    vim.bo[page].filetype = 'markdown'
  end)
end

local function explain_line()
  local on_line = vim.diagnostic.get(0, { lnum = vim.fn.line('.') - 1 })
  table.sort(on_line, function(a, b)
    return a.severity < b.severity
  end)
  for _, found in ipairs(on_line) do
    local page = vim.tbl_get(found, 'user_data', 'lsp', 'codeDescription', 'href')
    if page and vim.startswith(found.source or '', 'gpulint') then
      local lines = vim.fn.readfile(vim.uri_to_fname(page))
      vim.lsp.util.open_floating_preview(lines, 'markdown', { focus_id = 'gpulint.explain' })
      return
    end
  end
  vim.notify('gpulint has no finding on this line', vim.log.levels.ERROR)
end

function subcommands.explain(command)
  if command.fargs[2] then
    explain_rule(command.fargs[2])
  else
    explain_line()
  end
end

function subcommands.log(command)
  show({ 'log' }, vim.api.nvim_buf_get_lines(0, command.line1 - 1, command.line2, false))
end

function subcommands.targets(command)
  local client = attached_client()
  if not client then
    return
  end
  local targets = vim.list_slice(command.fargs, 2)
  local settings = client.settings.gpulint or {} --[[@as table]]
  client.settings.gpulint = vim.tbl_extend('force', settings, { targets = targets })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
end

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local subcommand = subcommands[command.fargs[1]]
  if subcommand then
    subcommand(command)
  else
    vim.notify(':Gpulint takes doctor, explain, report, log or targets', vim.log.levels.ERROR)
  end
end

---@return string[]
local function target_names()
  local client = current_client()
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim lists only the standard methods)
  local reply = client and client:request_sync('gpulint/targets', {}, 10000, 0)
  local names = {}
  for _, target in ipairs(reply and reply.result or {}) do
    vim.list_extend(names, { target.name, unpack(target.products) })
  end
  return names
end

---@return string[]
local function rule_names()
  local process = start({ 'rules', '--format=json' })
  local result = process and process:wait(10000)
  local names = {}
  for _, rule in ipairs(result and result.code == 0 and vim.json.decode(result.stdout) or {}) do
    table.insert(names, rule.name)
  end
  return names
end

---@param word string
---@param line string
---@return string[]
function M.complete(word, line)
  local subcommand = line:match('Gpulint%s+(%S+)%s')
  local choices = subcommand == 'targets' and target_names()
    or subcommand == 'explain' and rule_names()
    or subcommand == nil and vim.fn.sort(vim.tbl_keys(subcommands))
    or {}
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, word)
  end, choices --[[@as string[] ]])
end

return M
