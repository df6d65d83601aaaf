// Asks before what cannot be undone. A module would run only after the buttons can be clicked.

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
