--- The `:Gpulint` command.
local M = {}

---@return vim.lsp.Client?
local function current_client()
  return vim.lsp.get_clients({ name = 'gpulint', bufnr = 0 })[1]
end

--- Runs the command line, and shows what it prints in a new window.
---@param arguments string[]
---@param input string[]?
local function show(arguments, input)
  local program = require('gpulint').program()
  if vim.fn.executable(program) == 0 then
    vim.notify(program .. ' was not found: see :checkhealth gpulint', vim.log.levels.ERROR)
    return
  end
  local options = { stdin = input, text = true, env = { NO_COLOR = '1' } }
  local open_window = vim.schedule_wrap(function(result)
    local buffer = vim.api.nvim_create_buf(false, true)
    local lines = vim.split(result.stdout .. result.stderr, '\n', { trimempty = true })
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
    vim.bo[buffer].modifiable = false
    vim.bo[buffer].bufhidden = 'wipe'
    vim.api.nvim_open_win(buffer, true, { split = 'below' })
  end)
  vim.system(vim.list_extend({ program }, arguments), options, open_window)
end

---@type table<string, fun(command: vim.api.keyset.create_user_command.command_args)>
local subcommands = {}

function subcommands.doctor()
  show({ 'doctor' })
end

function subcommands.report()
  local client = current_client()
  local arguments = { 'report' }
  for _, target in ipairs(client and vim.tbl_get(client.settings, 'gpulint', 'targets') or {}) do
    table.insert(arguments, '--target=' .. target)
  end
  show(vim.list_extend(arguments, { '--', vim.api.nvim_buf_get_name(0) }))
end

function subcommands.log(command)
  show({ 'log' }, vim.api.nvim_buf_get_lines(0, command.line1 - 1, command.line2, false))
end

function subcommands.targets(command)
  local client = current_client()
  if not client then
    vim.notify('gpulint is not attached to this buffer', vim.log.levels.ERROR)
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
    vim.notify(':Gpulint takes doctor, report, log or targets', vim.log.levels.ERROR)
  end
end

---@return string[]
local function target_names()
  local client = current_client()
  ---@diagnostic disable-next-line: param-type-mismatch (Neovim lists only the standard methods)
  local reply = client and client:request_sync('gpulint/targets', {}, 1000, 0)
  return vim.tbl_map(function(target)
    return target.name
  end, reply and reply.result or {})
end

---@param word string
---@param line string
---@return string[]
function M.complete(word, line)
  local subcommand = line:match('Gpulint%s+(%S+)%s')
  local choices = subcommand == 'targets' and target_names()
    or subcommand == nil and vim.fn.sort(vim.tbl_keys(subcommands))
    or {}
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, word)
  end, choices --[[@as string[] ]])
end

return M
