vim.filetype.add({
  extension = {
    cl = function(_, buffer)
      return require('gpulint.filetype').of_cl_file(buffer)
    end,
    clh = 'opencl',
    hip = 'cuda',
    ocl = 'opencl',
  },
})

vim.api.nvim_create_user_command('Gpulint', function(command)
  require('gpulint.commands').run(command)
end, {
  nargs = '+',
  range = '%',
  desc = 'doctor | explain [RULE] | report | log | targets [NAME...]',
  complete = function(word, line)
    return require('gpulint.commands').complete(word, line)
  end,
})
