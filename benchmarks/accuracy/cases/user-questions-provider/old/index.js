export const inject = ['userQuestions']

// For unattended runs: takes the first option of each question.
async function ask({ questions }) {
  return { answers: questions.map(({ id, options = [] }) => ({ id, selected: options.slice(0, 1).map(({ label }) => label) })) }
}

export function apply(ctx) {
  try {
    ctx.userQuestions.registerProvider({ ask })
  } catch (error) {
    // A UI answers already.
    if (error.code !== 'DUPLICATE_PROVIDER') throw error
  }
}
