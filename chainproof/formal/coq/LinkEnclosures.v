(* A formula run in the intervals, or in the Taylor models, of Coq.Interval.

   Functions of a part take nearly all the time, so each is computed once and remembered. *)

From Coq Require Import Reals List.
From Interval Require Import Specific_bigint Specific_ops Float_full Taylor_model Xreal Interval.
From Chainproof Require Import LinkFormulas.
Import ListNotations.
Open Scope R_scope.

Module Floats := SpecificFloat BigIntRadix2.
Module I := FloatIntervalFull Floats.
Module Taylor := TM I.

Definition inside (range : I.type) (y : R) : Prop := contains (I.convert range) (Xreal y).

(* Coq.Interval gives [Xnan] for 1/0 and ln 0, and only the whole line contains that. *)
Definition agrees (x : ExtendedR) (v : R) : Prop := x = Xnan \/ x = Xreal v.

Lemma inside_if_agrees range x v : contains (I.convert range) x -> agrees x v -> inside range v.
Proof. unfold inside. intros H [-> | ->]; trivial. now destruct (I.convert range). Qed.

Record arithmetic (T : Type) := {
  of_interval : I.type -> T;
  of_y : T;
  of_add : T -> T -> T;
  of_mul : T -> T -> T;
  of_opp : T -> T;
  of_inv : T -> T;
  of_pow : Z -> T -> T;
  of_exp : T -> T;
  of_ln : T -> T;
}.

Section Running.
Context (precision : Floats.precision) {T : Type} (A : arithmetic T).

Definition table := list (formula * T).

Definition recalled (memory : table) (e : formula) : option T :=
  option_map snd (find (fun entry => if formula_eq_dec e (fst entry) then true else false) memory).

Fixpoint run (memory : table) (e : formula) : T :=
  match (match e with Number _ | Mul _ _ | Opp _ => None | _ => recalled memory e end), e with
  | Some t, _ => t
  | _, Number z => of_interval T A (I.fromZ precision z)
  | _, Pi => of_interval T A (I.pi precision)
  | _, Y => of_y T A
  | _, Add a b => of_add T A (run memory a) (run memory b)
  | _, Mul a b => of_mul T A (run memory a) (run memory b)
  | _, Opp a => of_opp T A (run memory a)
  | _, Inv a => of_inv T A (run memory a)
  | _, Pow a n => of_pow T A (Z.of_N n) (run memory a)
  | _, Exp a => of_exp T A (run memory a)
  | _, Ln a => of_ln T A (run memory a)
  end.

Fixpoint remember (memory : table) (e : formula) : table :=
  match e with
  | Number _ | Pi | Y => memory
  | Add a b | Mul a b => remember (remember memory a) b
  | Opp a => remember memory a
  | Inv a | Pow a _ | Exp a | Ln a =>
      if recalled memory e then memory
      else let memory := remember memory a in (e, run memory e) :: memory
  end.

(* [fixed] holds intervals for formulas without y. *)
Definition evaluate (fixed : list (formula * I.type)) (e : formula) : T :=
  run (remember (map (fun '(a, t) => (a, of_interval T A t)) fixed) e) e.

Variable encloses : T -> (R -> ExtendedR) -> Prop.

Let lifts1 op X := forall s h, encloses s h -> encloses (op s) (fun y => X (h y)).
Let lifts2 op X := forall s t h k,
  encloses s h -> encloses t k -> encloses (op s t) (fun y => X (h y) (k y)).

Record faithful : Prop := {
  on_interval : forall t v, inside t v -> encloses (of_interval T A t) (fun _ => Xreal v);
  on_y : encloses (of_y T A) Xreal;
  on_add : lifts2 (of_add T A) Xadd;
  on_mul : lifts2 (of_mul T A) Xmul;
  on_opp : lifts1 (of_opp T A) Xneg;
  on_inv : lifts1 (of_inv T A) Xinv;
  on_pow : forall n, lifts1 (of_pow T A n) (fun x => Xpower_int x n);
  on_exp : lifts1 (of_exp T A) Xexp;
  on_ln : lifts1 (of_ln T A) Xln;
}.

Hypothesis faith : faithful.

Definition stands_for (t : T) (e : formula) : Prop :=
  exists h, encloses t h /\ forall y, agrees (h y) (value e y).

Definition is_right (memory : table) := forall e t, In (e, t) memory -> stands_for t e.

Lemma constant_right t e v :
  inside t v -> (forall y, v = value e y) -> stands_for (of_interval T A t) e.
Proof. intros H E. eexists. split; [apply faith, H | right; now f_equal]. Qed.

Lemma recalled_right memory e t : is_right memory -> recalled memory e = Some t -> stands_for t e.
Proof.
  unfold recalled. destruct find as [[a s]|] eqn:E; intros H [= <-].
  apply find_some in E as [listed E]. destruct formula_eq_dec as [->|]; [now apply H | easy].
Qed.

Lemma run_right memory e : is_right memory -> stands_for (run memory e) e.
Proof.
  intros H. induction e; cbn [run];
    try (destruct recalled eqn:E; [eapply recalled_right; eassumption|]).
  - eapply constant_right; [apply I.fromZ_correct | trivial].
  - eapply constant_right; [apply I.pi_correct | trivial].
  - exists Xreal. split; [apply faith | now right].
  - destruct IHe1 as (h & P & B), IHe2 as (k & Q & C). eexists. split; [eapply on_add; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->], (C y) as [-> | ->]; now constructor.
  - destruct IHe1 as (h & P & B), IHe2 as (k & Q & C). eexists. split; [eapply on_mul; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->], (C y) as [-> | ->]; now constructor.
  - destruct IHe as (h & P & B). eexists. split; [eapply on_opp; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->]; now constructor.
  - destruct IHe as (h & P & B). eexists. split; [eapply on_inv; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->]; [|simpl; unfold Xinv'; destruct is_zero];
      now constructor.
  - destruct IHe as (h & P & B). eexists. split; [eapply on_pow; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->], n; now constructor.
  - destruct IHe as (h & P & B). eexists. split; [eapply on_exp; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->]; now constructor.
  - destruct IHe as (h & P & B). eexists. split; [eapply on_ln; eauto|].
    intros y. cbv beta. destruct (B y) as [-> | ->]; [|simpl; unfold Xln'; destruct is_positive];
      now constructor.
Qed.

Lemma remember_right e : forall memory, is_right memory -> is_right (remember memory e).
Proof.
  assert (more : forall memory e, is_right memory -> is_right ((e, run memory e) :: memory)).
  { intros memory a H b t [[= <- <-] | old]; auto using run_right. }
  induction e; intros memory H; cbn [remember]; auto; destruct (recalled memory _); auto.
Qed.

Definition is_fixed (fixed : list (formula * I.type)) : Prop :=
  forall e t, In (e, t) fixed -> is_constant e = true /\ inside t (value e 0).

Theorem evaluate_right fixed e : is_fixed fixed -> stands_for (evaluate fixed e) e.
Proof.
  intros H. apply run_right, remember_right.
  intros a t ([b s] & [= -> <-] & [C B]%H)%in_map_iff.
  apply (constant_right _ _ _ B). intros y. now apply value_constant.
Qed.

End Running.

Section Arithmetics.
Variables (precision : Floats.precision) (range : I.type).

Definition intervals : arithmetic I.type := {|
  of_interval t := t;
  of_y := range;
  of_add := I.add precision;
  of_mul := I.mul precision;
  of_opp := I.neg;
  of_inv := I.inv precision;
  of_pow n t := I.power_int precision t n;
  of_exp := I.exp precision;
  of_ln := I.ln precision;
|}.

Lemma intervals_faithful y :
  inside range y -> faithful intervals (fun t h => contains (I.convert t) (h y)).
Proof.
  intros Hy.
  split; cbn [intervals of_interval of_y of_add of_mul of_opp of_inv of_pow of_exp of_ln];
    trivial; intros.
  - now apply I.add_correct.
  - now apply I.mul_correct.
  - now apply I.neg_correct.
  - now apply I.inv_correct.
  - now apply (I.power_int_correct precision n).
  - now apply I.exp_correct.
  - now apply I.ln_correct.
Qed.

(* The more bits cancel between terms, the more a long expansion saves on bisection. *)
Let degree : nat := Z.to_nat (Z.min 10 (Z.max 4 ((Zpos (Floats.prec precision) - 44) / 4))).
Let order : Taylor.U := (precision, degree).

(* A model is good where terms cancel, and an interval where a part is steep, as exp (exp y) is.
   So each part gets both, and the better one mends the other. *)
Definition model := (Taylor.T * I.type)%type.

Definition holds (m : model) (h : R -> ExtendedR) : Prop :=
  Taylor.approximates range (fst m) h
  /\ forall y, inside range y -> contains (I.convert (snd m)) (h y).

Definition narrowed (m : model) : model :=
  (fst m, I.meet (snd m) (Taylor.eval order (fst m) range range)).

Lemma narrowed_holds m h : holds m h -> holds (narrowed m) h.
Proof.
  intros [A B]. split; trivial. intros y Hy.
  exact (I.meet_correct _ _ _ (B y Hy) (Taylor.eval_correct order A Hy)).
Qed.

Definition mended (m : model) : model :=
  let width r := I.sub precision r r in
  match m with
  | (Taylor.Tm t, r) =>
      if I.subset (width (Taylor_model_sharp.error t)) (width r) then m
      else (Taylor.Tm (Taylor.TMI.TM_any precision r range degree), r)
  | _ => m
  end.

Lemma mended_holds m h : holds m h -> holds (mended m) h.
Proof.
  intros H. destruct m as [[| |t] r]; trivial. cbn [mended]. destruct I.subset; trivial.
  destruct H as [_ B]. split; trivial. intros filled. apply Taylor.TMI.TM_any_correct, B.
  destruct (I.midpoint_correct range filled) as [E C]. now rewrite E in C.
Qed.

Let both (op : Taylor.U -> I.type -> Taylor.T -> Taylor.T) (op' : I.type -> I.type) (m : model) :=
  mended (op order range (fst m), op' (snd m)).

Definition models : arithmetic model := {|
  of_interval t := (Taylor.const t, t);
  of_y := (Taylor.var, range);
  of_add m k := narrowed (Taylor.add order range (fst m) (fst k), I.add precision (snd m) (snd k));
  of_mul m k := mended (Taylor.mul order range (fst m) (fst k), I.mul precision (snd m) (snd k));
  of_opp m := (Taylor.opp order range (fst m), I.neg (snd m));
  of_inv := both Taylor.inv (I.inv precision);
  of_pow n := both (Taylor.power_int n) (fun t => I.power_int precision t n);
  of_exp := both Taylor.exp (I.exp precision);
  of_ln := both Taylor.ln (I.ln precision);
|}.

Lemma models_faithful : faithful models holds.
Proof.
  split; cbn [models of_interval of_y of_add of_mul of_opp of_inv of_pow of_exp of_ln]; intros;
    repeat match goal with H : holds _ _ |- _ => destruct H end;
    [| | apply narrowed_holds | apply mended_holds | | apply mended_holds ..];
    (split; cbn [fst snd]; [|trivial; intros y Hy; apply (intervals_faithful y Hy); auto]).
  - now apply Taylor.const_correct.
  - apply Taylor.var_correct.
  - now apply Taylor.add_correct.
  - now apply Taylor.mul_correct.
  - now apply Taylor.opp_correct.
  - now apply Taylor.inv_correct.
  - exact (Taylor.power_int_correct n order H).
  - now apply Taylor.exp_correct.
  - now apply Taylor.ln_correct.
Qed.

Definition by_intervals fixed e : I.type := evaluate precision intervals fixed e.
Definition by_models fixed e : I.type := snd (narrowed (evaluate precision models fixed e)).

Theorem by_intervals_correct fixed e y :
  is_fixed fixed -> inside range y -> inside (by_intervals fixed e) (value e y).
Proof.
  intros H Hy.
  destruct (evaluate_right precision _ _ (intervals_faithful y Hy) _ e H) as (h & A & B).
  exact (inside_if_agrees _ _ _ A (B y)).
Qed.

Theorem by_models_correct fixed e y :
  is_fixed fixed -> inside range y -> inside (by_models fixed e) (value e y).
Proof.
  intros H Hy. destruct (evaluate_right precision _ _ models_faithful _ e H) as (h & A & B).
  exact (inside_if_agrees _ _ _ (proj2 (narrowed_holds _ _ A) y Hy) (B y)).
Qed.

End Arithmetics.

Fixpoint constant_sums (e : formula) : list formula :=
  match e with
  | Number _ | Pi | Y => []
  | Add a b => if is_constant e then [e] else constant_sums a ++ constant_sums b
  | Mul a b => constant_sums a ++ constant_sums b
  | Opp a | Inv a | Pow a _ | Exp a | Ln a => constant_sums a
  end.

(* The parts of e that are worth remembering and do not depend on y. *)
Definition fixed_parts (precision : Floats.precision) (e : formula) : list (formula * I.type) :=
  let at_zero := intervals precision (I.fromZ precision 0) in
  let memory := remember precision at_zero [] e in
  filter (fun entry => is_constant (fst entry))
    (memory ++ map (fun a => (a, run precision at_zero memory a)) (constant_sums e)).

Lemma fixed_parts_correct precision e : is_fixed (fixed_parts precision e).
Proof.
  pose proof (intervals_faithful precision _ 0 (I.fromZ_correct precision 0)) as faith.
  pose proof (remember_right precision _ _ faith e [] ltac:(easy)) as right.
  intros a t [[listed | (b & [= -> <-] & _)%in_map_iff]%in_app_or C]%filter_In; split; trivial;
    [destruct (right _ _ listed) as (h & A & B)
    | destruct (run_right precision _ _ faith _ a right) as (h & A & B)];
    exact (inside_if_agrees _ _ _ A (B 0)).
Qed.
